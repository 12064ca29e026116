// Never run: the tests of the web page put made-up samples at its marked lines.
volatile int sink;

template <int N> __attribute__((noinline)) void spin(int value)
{
	sink = value * N; // SPINS
}

static inline __attribute__((always_inline)) void inner(int value)
{
	sink = value * value; // INSIDE
}

__attribute__((noinline)) void host(int value)
{
	sink = value; // BESIDE
	inner(value); // CALLS THE INLINED
}

int main(int argc, char **)
{
	spin<1>(argc);
	spin<2>(argc);
	host(argc);
	sink = 1;
	sink = 2;
	sink = 3; // WAITS
	return 0;
}
