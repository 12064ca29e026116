libreport_a_SOURCES += \
	report/formats/compiler/block_counts.c \
	report/formats/compiler/bolt.c \
	report/formats/compiler/callees.c \
	report/formats/compiler/llvm.c \
	report/formats/compiler/llvm_tree.c \
	report/formats/compiler/order.c \
	report/formats/compiler/training.c
