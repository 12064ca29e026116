/* For the files that use Zydis themselves. */
#pragma once

#include <Zydis/Zydis.h>

#include "lib/image/code/instruction.h"

enum control_flow x86_flow(const ZydisDecodedInstruction *decoded);
