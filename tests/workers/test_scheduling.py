from fwberkeley.workers.scheduling import Cost, Host, host_with_room, share_out


def test_a_job_waits_for_a_core_and_for_memory():
    host = Host("a", cores=2, memory=10)
    assert host_with_room(Cost(memory=4), {host: [Cost(memory=6)]}) == host
    assert host_with_room(Cost(memory=5), {host: [Cost(memory=6)]}) is None
    assert host_with_room(Cost(memory=1), {host: [Cost(memory=1)] * 2}) is None


def test_a_job_that_fits_nowhere_gets_the_largest_host_to_itself():
    small, large = Host("small", 4, 5), Host("large", 4, 10)
    assert host_with_room(Cost(memory=20), {small: [], large: []}) == large
    assert host_with_room(Cost(memory=20), {small: [], large: [Cost(memory=1)]}) is None


def test_jobs_share_a_gpu_only_within_its_measured_memory():
    job, measured, unknown = Cost(memory=1, gpu_memory=4), Host("a", 8, 100, gpu_memory=9), Host("b", 8, 100)
    assert [host_with_room(job, {measured: [job] * count}) for count in range(3)] == [measured, measured, None]
    assert [host_with_room(job, {unknown: [job] * count}) for count in range(2)] == [unknown, None]
    assert host_with_room(Cost(memory=1), {unknown: [job]}) == unknown


def test_spare_cores_go_by_weight_to_the_jobs_that_can_use_them():
    serial, few, many = Cost(), Cost(cores=2), Cost(cores=100)
    jobs = {"serial": (serial, 900), "few": (few, 900), "long": (many, 300), "short": (many, 100)}
    assert share_out(15, jobs) == {"serial": 1, "few": 2, "long": 9, "short": 3}
    assert share_out(8, {"serial": (serial, 9), "few": (few, 1)}) == {"serial": 1, "few": 7}
    assert share_out(8, {"serial": (serial, 9)}) == {"serial": 1}
