#include "worker/affinity.h"

#include "common/files.h"
#include "common/text.h"

enum { GPUS_A_HOST = 8 };

/* Why a thread would rather have another core. A higher bit weighs more than all below it. */
enum { FAR = 1 << 0, EFFICIENCY = 1 << 1, SIBLING_TAKEN = 1 << 2, NOT_PREFERRED = 1 << 3, UNAVAILABLE = 1 << 4 };

/* From a file such as "0-15,32-47". None if it is missing. */
static cpu_set_t read_cores(const char *path) {
    cpu_set_t cores;
    CPU_ZERO(&cores);
    AUTO_FREE char *list = file_first_line(path);
    AUTO_STRINGS Strings ranges = strings_split(list ? list : "", ",");
    FOR_EACH (range, ranges) {
        char *end = NULL;
        size_t first = strtoul(*range, &end, 10), last = *end == '-' ? strtoul(end + 1, NULL, 10) : first;
        for (size_t core = first; core <= last && core < CPU_SETSIZE; core++)
            CPU_SET(core, &cores);
    }
    return cores;
}

/* Intel's have a performance-monitoring unit of their own. Arm's have a lower capacity, though that also differs by a
 * few percent among the big cores of one chip. */
static cpu_set_t efficiency_cores(const char *root) {
    cpu_set_t slow = read_cores(phrase("%s/sys/devices/cpu_atom/cpus", root));
    cpu_set_t slowest = read_cores(phrase("%s/sys/devices/cpu_lowpower/cpus", root));
    CPU_OR(&slow, &slow, &slowest);
    cpu_set_t online = read_cores(phrase("%s/sys/devices/system/cpu/online", root));
    long capacity[CPU_SETSIZE] = {0}, highest = 0;
    for (size_t core = 0; core < CPU_SETSIZE; core++) {
        if (!CPU_ISSET(core, &online))
            continue;
        AUTO_FREE char *line = file_first_line(phrase("%s/sys/devices/system/cpu/cpu%zu/cpu_capacity", root, core));
        capacity[core] = line ? strtol(line, NULL, 10) : 0;
        highest = capacity[core] > highest ? capacity[core] : highest;
    }
    for (size_t core = 0; core < CPU_SETSIZE; core++)
        if (capacity[core] && 100 * capacity[core] < 85 * highest)
            CPU_SET(core, &slow);
    return slow;
}

/* The first core with the least drawbacks, going down from `from` and around. */
static size_t best_core(const int drawbacks[CPU_SETSIZE], size_t from) {
    size_t best = from;
    for (size_t i = 1; i < CPU_SETSIZE; i++) {
        size_t core = (from + CPU_SETSIZE - i) % CPU_SETSIZE;
        best = drawbacks[core] < drawbacks[best] ? core : best;
    }
    return best;
}

/* Fills `order` with the available cores, best first. Gives how many of them are preferred and share no SMT core. */
static long rank_cores(const int initial[CPU_SETSIZE], const char *root, size_t from, short *order) {
    int drawbacks[CPU_SETSIZE];
    memcpy(drawbacks, initial, sizeof drawbacks);
    long whole = 0;
    for (size_t core = best_core(drawbacks, from); drawbacks[core] < UNAVAILABLE; core = best_core(drawbacks, from)) {
        *order++ = (short)core;
        whole += drawbacks[core] < SIBLING_TAKEN;
        drawbacks[core] = UNAVAILABLE;
        cpu_set_t siblings =
            read_cores(phrase("%s/sys/devices/system/cpu/cpu%zu/topology/thread_siblings_list", root, core));
        for (size_t other = 0; other < CPU_SETSIZE; other++)
            drawbacks[other] |= CPU_ISSET(other, &siblings) ? SIBLING_TAKEN : 0;
    }
    return whole;
}

Affinity affinity_among(const cpu_set_t *allowed, const char *root, const char *bus_id, long gpu_index) {
    Affinity affinity = {.allowed = *allowed, .core = -1, .kind = "unknown"};
    if (CPU_COUNT(allowed) == 0)
        return affinity;
    AUTO_FREE char *path = text_format("%s/sys/bus/pci/devices/%s/local_cpulist", root, bus_id ? bus_id : "");
    cpu_set_t near = read_cores(path), slow = efficiency_cores(root);
    int drawbacks[CPU_SETSIZE];
    for (size_t core = 0; core < CPU_SETSIZE; core++)
        drawbacks[core] = (CPU_ISSET(core, allowed) ? 0 : UNAVAILABLE) | (CPU_ISSET(core, &slow) ? EFFICIENCY : 0) |
                          (CPU_ISSET(core, &near) ? 0 : FAR);
    int least = drawbacks[best_core(drawbacks, 0)];
    for (size_t core = 0; core < CPU_SETSIZE; core++)
        drawbacks[core] |= drawbacks[core] > least ? NOT_PREFERRED : 0;

    /* From the top down, since the lowest cores take most interrupts. The GPUs start apart, which leaves room for the
     * further threads of runs that share the host. */
    long whole = rank_cores(drawbacks, root, CPU_SETSIZE - 1, affinity.order);
    long spacing = whole > GPUS_A_HOST ? whole / GPUS_A_HOST : 1;
    affinity.core = affinity.order[whole ? gpu_index * spacing % whole : 0];
    rank_cores(drawbacks, root, (size_t)affinity.core, affinity.order);
    affinity.kind = CPU_COUNT(&slow) == 0 ? "uniform" : least & EFFICIENCY ? "efficiency" : "performance";
    return affinity;
}

Affinity affinity_choose(const char *bus_id, long gpu_index) {
    cpu_set_t allowed;
    if (sched_getaffinity(0, sizeof allowed, &allowed) != 0)
        CPU_ZERO(&allowed);
    return affinity_among(&allowed, "", bus_id, gpu_index);
}

int affinity_thread_core(const Affinity *affinity, size_t thread) {
    return thread < (size_t)CPU_COUNT(&affinity->allowed) ? affinity->order[thread] : -1;
}

void affinity_pin_to(const Affinity *affinity, int core) {
    cpu_set_t cores = affinity->allowed;
    if (core >= 0) {
        CPU_ZERO(&cores);
        CPU_SET((size_t)core, &cores);
    }
    if (CPU_COUNT(&cores) > 0)
        sched_setaffinity(0, sizeof cores, &cores);
}

void affinity_pin(const Affinity *affinity) {
    affinity_pin_to(affinity, affinity->core);
}

void affinity_release(const Affinity *affinity) {
    affinity_pin_to(affinity, -1);
}
