# cmocka hands every test a state that most do not use.
tests/unit/%.o: AM_CFLAGS += -Wno-unused-parameter -Wno-missing-prototypes
