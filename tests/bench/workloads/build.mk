# A build of COUNT small files, each of which takes a shell, a compiler and an assembler.
all: $(addprefix unit-,$(shell seq $(COUNT)))

unit-%:
	@echo 'int unit(int x) { return x * $*; }' | cc -pipe -x c -c -o /dev/null -
