/* What the worker makes of the machine. */
#include "support/support.h"

#include "worker/affinity.h"
#include "worker/inspect.h"

TEST(built_targets_are_held_against_the_gpu) {
    assert_int_equal(targets_fit("8.0", 86), TARGET_NATIVE);
    assert_int_equal(targets_fit("8.6", 80), TARGET_NONE);
    assert_int_equal(targets_fit("7.5;8.6", 90), TARGET_NONE);
    assert_int_equal(targets_fit("7.5;8.6+PTX", 90), TARGET_PTX);
    assert_int_equal(targets_fit("9.0a+PTX", 100), TARGET_NONE);
    assert_int_equal(targets_fit("10.0f", 103), TARGET_NATIVE);
    assert_int_equal(targets_fit("none", 90), TARGET_NONE);
}

TEST(a_gpu_is_seen_without_its_driver) {
    expect(0, "d=$T/sys/bus/pci/devices/a; mkdir -p $d; echo 0x10de >$d/vendor; echo 0x040300 >$d/class");
    assert_false(hardware_present(scratch_path(""))); /* an audio device */
    expect(0, "echo 0x030200 >$T/sys/bus/pci/devices/a/class");
    assert_true(hardware_present(scratch_path("")));
}

TEST(each_gpu_gets_its_own_allowed_core_nearby) {
    cpu_set_t allowed;
    CPU_ZERO(&allowed);
    for (size_t core = 2; core < 10; core++)
        CPU_SET(core, &allowed);
    assert_int_equal(affinity_pick(&allowed, "0-3,16-19", 0), 3);
    assert_int_equal(affinity_pick(&allowed, "0-3,16-19", 1), 2);
    assert_int_equal(affinity_pick(&allowed, "32-47", 1), 8);
    assert_int_equal(affinity_pick(&allowed, NULL, 0), 9);
}
