include report/profile/local.mk
include report/stacks/local.mk
include report/compare/local.mk
include report/table/local.mk
include report/views/local.mk
include report/annotate/local.mk
include report/formats/local.mk
include report/cli/local.mk
