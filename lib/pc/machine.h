/* The few instructions that differ between x86-64 and arm64. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#define ALWAYS_INLINE static inline __attribute__((always_inline))

/* The start of the kernel's struct rseq, which the C library registers for each thread. */
struct rseq_area {
	uint32_t cpu_at_start;
	int32_t cpu; /* negative if the thread is not registered */
	uint64_t sequence;
};

/* A struct rseq_cs: the sequence runs from label 1 to label 2, and is abandoned at label 4. */
#define SEQUENCE_DESCRIPTOR                                                                        \
	".pushsection __rseq_cs, \"aw\"\n"                                                         \
	".balign 32\n"                                                                             \
	"3: .long 0, 0\n"                                                                          \
	".quad 1f, 2f - 1f, 4f\n"                                                                  \
	".popsection\n"

/*
 * read_cycles has a fence on each side, so that no instruction moves across the reading.
 *
 * add_on_cpu adds to a word with no atomic instruction. It does nothing, and returns false, if the
 * thread is not on `cpu` or is interrupted. The kernel wants the C library's signature just before
 * the place at which a sequence is abandoned.
 */
#if defined(__x86_64__)

ALWAYS_INLINE uint64_t read_cycles(void)
{
	uint64_t low, high;

	__asm__ volatile("lfence; rdtsc; lfence" : "=a"(low), "=d"(high) : : "memory");
	return high << 32 | low;
}

ALWAYS_INLINE char *thread_pointer(void)
{
	char *pointer;

	__asm__ volatile("movq %%fs:0, %0" : "=r"(pointer));
	return pointer;
}

ALWAYS_INLINE bool add_on_cpu(volatile struct rseq_area *area, uint32_t cpu, uint64_t *word,
			      uint64_t amount)
{
	__asm__ goto(SEQUENCE_DESCRIPTOR "leaq 3b(%%rip), %%rax\n"
					 "movq %%rax, 8(%[area])\n"
					 "1: cmpl %[cpu], 4(%[area])\n"
					 "jne %l[abandoned]\n"
					 "addq %[amount], (%[word])\n"
					 "2:\n"
					 ".pushsection __rseq_failure, \"ax\"\n"
					 ".long 0x53053053\n"
					 "4: jmp %l[abandoned]\n"
					 ".popsection"
		     :
		     : [area] "r"(area), [cpu] "r"(cpu), [word] "r"(word), [amount] "er"(amount)
		     : "rax", "cc", "memory"
		     : abandoned);
	return true;
abandoned:
	return false;
}

#elif defined(__aarch64__)

ALWAYS_INLINE uint64_t read_cycles(void)
{
	uint64_t cycles;

	__asm__ volatile("isb; mrs %0, cntvct_el0; isb" : "=r"(cycles) : : "memory");
	return cycles;
}

ALWAYS_INLINE char *thread_pointer(void)
{
	return __builtin_thread_pointer();
}

ALWAYS_INLINE bool add_on_cpu(volatile struct rseq_area *area, uint32_t cpu, uint64_t *word,
			      uint64_t amount)
{
	__asm__ goto(SEQUENCE_DESCRIPTOR "adrp x15, 3b\n"
					 "add x15, x15, :lo12:3b\n"
					 "str x15, [%[area], #8]\n"
					 "1: ldr w15, [%[area], #4]\n"
					 "cmp w15, %w[cpu]\n"
					 "b.ne 4f\n"
					 "ldr x15, [%[word]]\n"
					 "add x15, x15, %[amount]\n"
					 "str x15, [%[word]]\n"
					 "2: b 5f\n"
					 ".inst 0xd428bc00\n"
					 "4: b %l[abandoned]\n"
					 "5:"
		     :
		     : [area] "r"(area), [cpu] "r"(cpu), [word] "r"(word), [amount] "r"(amount)
		     : "x15", "cc", "memory"
		     : abandoned);
	return true;
abandoned:
	return false;
}

#else
#error "libpc is written for x86-64 and arm64"
#endif
