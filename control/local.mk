include control/common/local.mk
include control/pcontrol/local.mk
include control/pcrecord/local.mk
include control/pccount/local.mk
include control/pcimport/local.mk
include control/pcfleet/local.mk
include control/pctop/local.mk
