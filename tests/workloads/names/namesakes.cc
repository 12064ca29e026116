// Inlined methods and lambdas that g++ gives no linkage name.
static volatile unsigned long sink;
#define SPIN(turns)                                                                                \
	for (unsigned long i = 0; i < (turns); i++)                                                \
	sink = sink * 3 + i
#define INLINE __attribute__((always_inline))

namespace
{
struct Parser {
	INLINE void run(unsigned long turns)
	{
		SPIN(turns);
	}
};

struct Printer {
	INLINE void run(unsigned long turns)
	{
		SPIN(turns);
	}
};
} // namespace

int main(int count, char **)
{
	const unsigned long turns = 20000000UL * count;

	Parser().run(turns);
	Printer().run(turns);
	[turns]() INLINE { SPIN(turns); }();
	[turns]() INLINE { SPIN(turns); }();
}
