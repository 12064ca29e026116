/* Calls a Python function from a frame that is realigned, as NumPy's dispatcher does. */
#include <stddef.h>

void *PyObject_CallNoArgs(void *function);
void *PyCFunction_NewEx(const void *definition, void *self, void *module);
void *as_builtin(void);

static void *call_realigned(void *module, void *function)
{
	_Alignas(64) char aligned[64];
	char varying[(size_t)module % 8 + 1];
	void *result = PyObject_CallNoArgs(function);

#ifdef __x86_64__
	__asm__ volatile("" : : "r"(aligned), "r"(varying) : "r12", "r13", "r14", "r15", "memory");
#else
	__asm__ volatile("" : : "r"(aligned), "r"(varying) : "memory");
#endif
	return result;
}

/* Through ctypes, other functions would save the interpreter's registers before this one. */
void *as_builtin(void)
{
	enum {
		METH_O = 8
	};
	static const struct {
		const char *name;
		void *(*function)(void *module, void *argument);
		int flags;
		const char *help;
	} definition = { "call_realigned", call_realigned, METH_O, NULL };

	return PyCFunction_NewEx(&definition, NULL, NULL);
}
