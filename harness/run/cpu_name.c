/* The CPU's name, by which results from unlike hosts are told apart. */
#include "run/machine.h"

#include "common/text.h"

/* Linux gives only numbers for an Arm core. These are the ones commonly found beside an NVIDIA GPU. */
static char *arm_core_name(unsigned long implementer, unsigned long part) {
    static const struct {
        unsigned long implementer, part;
        const char *name;
    } known[] = {
        {0x41, 0xd0c, "Neoverse-N1"},  {0x41, 0xd49, "Neoverse-N2"},   {0x41, 0xd40, "Neoverse-V1"},
        {0x41, 0xd4f, "Neoverse-V2"},  {0x41, 0xd83, "Neoverse-V3AE"}, {0x41, 0xd84, "Neoverse-V3"},
        {0x41, 0xd42, "Cortex-A78AE"}, {0x41, 0xd85, "Cortex-X925"},   {0x41, 0xd87, "Cortex-A725"},
    };
    for (size_t i = 0; i < COUNT_OF(known); i++)
        if (known[i].implementer == implementer && known[i].part == part)
            return text_format("Arm %s", known[i].name);
    return text_format("Arm implementer 0x%02lx part 0x%03lx", implementer, part);
}

char *cpu_name(const char *cpuinfo_path) {
    FILE *file = fopen(cpuinfo_path, "re");
    AUTO_STRINGS Strings arm_cores = {0};
    char line[256], value[256], model[256] = "";
    unsigned long implementer = 0;
    while (file && fgets(line, sizeof line, file)) {
        if (sscanf(line, "CPU implementer : %255s", value) == 1)
            implementer = strtoul(value, NULL, 16);
        if (sscanf(line, "CPU part : %255s", value) == 1) {
            AUTO_FREE char *name = arm_core_name(implementer, strtoul(value, NULL, 16));
            strings_intern(&arm_cores, name);
        }
        /* POWER has the second form. */
        if (!*model && sscanf(line, "model name : %255[^\n]", model) != 1)
            sscanf(line, "cpu : %255[^\n]", model);
    }
    if (file)
        fclose(file);
    /* Where Arm has a model name, it is that of the architecture. */
    return arm_cores.count ? strings_join(&arm_cores, " + ") : text_copy(*model ? model : "unknown");
}
