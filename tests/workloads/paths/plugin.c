/* A plug-in with a counter that its program has too, and more than the first region holds. */
#include <pcprof/pc.h>

PC_DEFINE(PC_WORK, "work");
PC_DEFINE(PC_A, "a");
PC_DEFINE(PC_B, "b");
PC_DEFINE(PC_C, "c");
PC_DEFINE(PC_D, "d");
PC_DEFINE(PC_E, "e");
PC_DEFINE(PC_F, "f");
PC_DEFINE(PC_G, "g");
PC_DEFINE(PC_PLUGIN, "plugin");

void plugin_work(void)
{
	INIT_PC(t);
	pc_stop(&t, PC_WORK);
	pc_stop(&t, PC_PLUGIN);
}
