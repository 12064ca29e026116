include lib/base/local.mk
include lib/image/local.mk
include lib/store/local.mk
include lib/config/local.mk
include lib/fleet/local.mk
include lib/pc/local.mk
