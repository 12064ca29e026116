libreport_a_SOURCES += \
	report/compare/answer.c \
	report/compare/comparable.c \
	report/compare/compare.c \
	report/compare/comparison.c \
	report/compare/gaps.c \
	report/compare/gate.c \
	report/compare/match_images.c \
	report/compare/match_inlining.c \
	report/compare/match_sources.c \
	report/compare/matching.c \
	report/compare/noise.c \
	report/compare/side.c \
	report/compare/verdict.c

check_PROGRAMS += tests/report/compare/compare_test
check_PROGRAMS += tests/report/compare/noise_test
