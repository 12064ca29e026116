/* Looks one kernel symbol up. It is attached to nothing, and runs only when it is called. */
#include "daemon/kernel/query_slot.h"
#include "daemon/sources/bpf/kernel.bpf.h"

BPF_TABLE(slots, ARRAY, 1, __u32, struct query_slot);

SEC("syscall")
int look_up(void)
{
	static const char format[] = "%pS";
	struct query_slot *slot = only_entry(&slots);

	if (!slot)
		return -1;
	__u64 address = slot->address;

	if (address)
		return bpf_snprintf(slot->text, sizeof slot->text, format, &address,
				    sizeof address) < 0;
	const long code = bpf_kallsyms_lookup_name(slot->text, sizeof slot->text, 0, &address);

	slot->address = address;
	return code != 0;
}
