// Waits for a std::mutex through the standard library's layers.
#include <chrono>
#include <mutex>
#include <thread>

namespace jobs
{
std::mutex guard;

void push()
{
	const std::lock_guard<std::mutex> held(guard);
}
} // namespace jobs

int main()
{
	for (int round = 0; round < 5; round++) {
		jobs::guard.lock();
		std::thread pusher(jobs::push);
		std::this_thread::sleep_for(std::chrono::milliseconds(50));
		jobs::guard.unlock();
		pusher.join();
	}
}
