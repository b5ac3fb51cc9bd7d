-- A small export with each kind of table: a unit test's input, and a fuzzing seed.
-- Process 5 is 281475060596736 (machine bit 48, then 5 << 24); its thread 6 is 281475060596742.
CREATE TABLE StringIds (id INTEGER PRIMARY KEY, value);
INSERT INTO StringIds VALUES (1, 'gemm(int)'), (2, 'cudaLaunchKernel_v7000'),
    (3, 'cudaEventRecord_v3020'), (4, 'cudaStreamWaitEvent_v3020'), (5, 'cudaEventQuery_v3020'),
    (6, 'cudaMalloc_v3020'), (7, 'solve'), (8, '/home/user/app'), (9, 'read'), (10, 'os name'),
    (11, 'Lazy Function Loading'), (12, 'by id'), (13, 'MPI_Allreduce'), (14, 'SECRET=1');
CREATE TABLE TARGET_INFO_SESSION_START_TIME (utcEpochNs);
INSERT INTO TARGET_INFO_SESSION_START_TIME VALUES (1700000000000000000);
CREATE TABLE TARGET_INFO_GPU (id, name, uuid, cuDevice, smCount, computeMajor, computeMinor);
INSERT INTO TARGET_INFO_GPU VALUES (0, 'Hidden', 'aa', 0, 10, 7, 0), (1, 'Used', 'bb', 1, 132, 9, 0);
CREATE TABLE TARGET_INFO_CUDA_DEVICE (gpuId, cudaId, pid);
INSERT INTO TARGET_INFO_CUDA_DEVICE VALUES (1, 0, 5);
CREATE TABLE TARGET_INFO_CUDA_STREAM (streamId, processId, priority, flag);
INSERT INTO TARGET_INFO_CUDA_STREAM VALUES (7, 5, 0, 3), (13, 5, 4294967291, 2);
CREATE TABLE CUPTI_ACTIVITY_KIND_KERNEL (start, end, deviceId, contextId, greenContextId, streamId,
    correlationId, globalPid, demangledName, gridX, gridY, gridZ, blockX, blockY, blockZ,
    registersPerThread, staticSharedMemory, dynamicSharedMemory, graphNodeId);
INSERT INTO CUPTI_ACTIVITY_KIND_KERNEL
    VALUES (200, 300, 0, 1, NULL, 7, 1, 281475060596736, 1, 2, 1, 1, 64, 1, 1, 32, 0, 16, 9);
CREATE TABLE CUPTI_ACTIVITY_KIND_MEMCPY (start, end, deviceId, contextId, streamId, correlationId,
    globalPid, bytes, copyKind, srcKind, dstKind);
INSERT INTO CUPTI_ACTIVITY_KIND_MEMCPY VALUES (400, 450, 0, 1, 7, 0, 281475060596736, 8, 1, 0, 2),
    (500, 550, 0, 1, 7, 0, 281475060596736, 4096, 12, 4, 4);
CREATE TABLE CUPTI_ACTIVITY_KIND_RUNTIME (start, end, eventClass, globalTid, correlationId, nameId,
    returnValue, callchainId);
INSERT INTO CUPTI_ACTIVITY_KIND_RUNTIME VALUES (100, 110, 0, 281475060596742, 1, 2, 0, NULL),
    (100, 110, 67, 281475060596742, 1, 2, 0, 1), (120, 125, 0, 281475060596742, 2, 3, 0, NULL),
    (130, 135, 0, 281475060596742, 3, 4, 0, NULL), (140, 145, 0, 281475060596742, 4, 5, 600, NULL),
    (150, 160, 0, 281475060596742, 5, 6, 0, NULL);
CREATE TABLE CUDA_CALLCHAINS (id, symbol, module, unresolved, stackDepth);
INSERT INTO CUDA_CALLCHAINS VALUES (1, 7, 8, NULL, 0);
CREATE TABLE CUPTI_ACTIVITY_KIND_CUDA_EVENT (deviceId, contextId, streamId, correlationId,
    globalPid, eventId);
INSERT INTO CUPTI_ACTIVITY_KIND_CUDA_EVENT VALUES (0, 1, 7, 2, 281475060596736, 0);
CREATE TABLE CUPTI_ACTIVITY_KIND_SYNCHRONIZATION (deviceId, contextId, streamId, correlationId,
    globalPid, syncType, eventId);
INSERT INTO CUPTI_ACTIVITY_KIND_SYNCHRONIZATION VALUES (0, 1, 13, 3, 281475060596736, 4, 0);
CREATE TABLE CUDA_GPU_MEMORY_USAGE_EVENTS (start, globalPid, deviceId, address, bytes, memKind,
    memoryOperationType, correlationId);
INSERT INTO CUDA_GPU_MEMORY_USAGE_EVENTS VALUES (155, 281475060596736, 0, 4096, 1024, 2, 0, 5),
    (156, 281475060596736, 0, 8192, 512, 1, 0, NULL);
CREATE TABLE NVTX_EVENTS (start, end, eventType, text, textId, globalTid);
INSERT INTO NVTX_EVENTS VALUES (100, 170, 59, NULL, 12, 281475060596742),
    (180, NULL, 59, 'never popped', NULL, 281475060596742),
    (190, NULL, 34, 'mark', NULL, 281475060596742), (100, NULL, 39, 'worker', NULL, 281475060596742),
    (110, 120, 59, 'aten::mm, seq = 5, op_id = 7', NULL, 281475060596742),
    (100, NULL, 75, 'domain', NULL, 281475060596742);
CREATE TABLE OSRT_API (start, end, globalTid, nameId, callchainId);
INSERT INTO OSRT_API VALUES (200, 210, 281475060596742, 9, 0);
CREATE TABLE MPI_COLLECTIVES_EVENTS (start, end, globalTid, textId);
INSERT INTO MPI_COLLECTIVES_EVENTS VALUES (220, 230, 281475060596742, 13);
CREATE TABLE PROFILER_OVERHEAD (start, end, globalTid, nameId);
INSERT INTO PROFILER_OVERHEAD VALUES (101, 105, 281475060596742, 11);
CREATE TABLE SAMPLING_CALLCHAINS (id, symbol, module, stackDepth);
INSERT INTO SAMPLING_CALLCHAINS VALUES (1, 7, 8, 0), (2, 7, 8, 0), (3, 7, 8, 0), (4, 7, 8, 0);
CREATE TABLE COMPOSITE_EVENTS (id, start, globalTid, cpuCycles);
INSERT INTO COMPOSITE_EVENTS VALUES (1, 300, 281475060596742, 1), (2, 310, 281475060596742, 1),
    (3, 320, 281475060596742, 1), (4, 500, 281475060596742, 1);
CREATE TABLE ThreadNames (nameId, globalTid);
INSERT INTO ThreadNames VALUES (10, 281475060596742), (10, 281475077373952);
CREATE TABLE META_DATA_CAPTURE (name, value);
INSERT INTO META_DATA_CAPTURE VALUES ('PROCESS_0:ENVIRONMENT_VARIABLE', 'SLURM_PROCID="1"'),
    ('PROCESS_0:ENVIRONMENT_VARIABLE', 'RANK="3"');
CREATE TABLE TARGET_INFO_SYSTEM_ENV (name, value);
INSERT INTO TARGET_INFO_SYSTEM_ENV VALUES ('Hostname', 'node7');
