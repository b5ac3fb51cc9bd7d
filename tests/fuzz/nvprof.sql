-- A small nvprof database: a unit test's input, and a fuzzing seed. Process 5 has thread 2^32 - 2.
CREATE TABLE StringTable (_id_ INTEGER PRIMARY KEY, value);
INSERT INTO StringTable VALUES (0, '???'), (1, '_Z4gemmi'), (2, 'Tesla K80'), (3, 'step');
CREATE TABLE CUPTI_ACTIVITY_KIND_DEVICE (id, name, uuid, numMultiprocessors, globalMemoryBandwidth);
INSERT INTO CUPTI_ACTIVITY_KIND_DEVICE VALUES (0, 2, x'0102030405060708090a0b0c0d0e0f10', 13, 240000000);
CREATE TABLE CUPTI_ACTIVITY_KIND_CONTEXT (contextId, deviceId, nullStreamId);
INSERT INTO CUPTI_ACTIVITY_KIND_CONTEXT VALUES (1, 0, 7);
CREATE TABLE CUPTI_ACTIVITY_KIND_KERNEL (start, end, deviceId, contextId, streamId, correlationId, name);
INSERT INTO CUPTI_ACTIVITY_KIND_KERNEL VALUES (1200, 1300, 0, 1, 7, 1, 1), (0, 0, 0, 1, 7, 9, 1);
CREATE TABLE CUPTI_ACTIVITY_KIND_MEMCPY2 (copyKind, srcKind, dstKind, bytes, start, end, deviceId,
    contextId, streamId, srcDeviceId, dstDeviceId, correlationId);
INSERT INTO CUPTI_ACTIVITY_KIND_MEMCPY2 VALUES (10, 3, 3, 64, 1400, 1500, 0, 1, 7, 0, 1, 2);
CREATE TABLE CUPTI_ACTIVITY_KIND_RUNTIME (cbid, start, end, processId, threadId, correlationId,
    returnValue);
INSERT INTO CUPTI_ACTIVITY_KIND_RUNTIME VALUES (211, 1100, 1110, 5, -2, 1, 0),
    (131, 1120, 1310, 5, -2, 3, 0), (9999, 1320, 1330, 5, -2, 4, 0);
CREATE TABLE CUPTI_ACTIVITY_KIND_DRIVER (cbid, start, end, processId, threadId, correlationId,
    returnValue);
INSERT INTO CUPTI_ACTIVITY_KIND_DRIVER VALUES (307, 1340, 1350, 5, -2, 5, 0);
CREATE TABLE CUPTI_ACTIVITY_KIND_SYNCHRONIZATION (type, correlationId, contextId, streamId, cudaEventId);
INSERT INTO CUPTI_ACTIVITY_KIND_SYNCHRONIZATION VALUES (3, 3, 1, 7, -1);
CREATE TABLE CUPTI_ACTIVITY_KIND_MARKER (flags, timestamp, id, objectKind, objectId, name);
INSERT INTO CUPTI_ACTIVITY_KIND_MARKER VALUES (4, 1600, 1, 2, x'05000000feffffff00000000', 0),
    (2, 1000, 1, 2, x'05000000feffffff00000000', 3);
CREATE TABLE CUPTI_ACTIVITY_KIND_UNIFIED_MEMORY_COUNTER (counterKind, value, start, end, srcId, dstId);
INSERT INTO CUPTI_ACTIVITY_KIND_UNIFIED_MEMORY_COUNTER VALUES (1, 4096, 1210, 1220, 0, 0),
    (3, 77, 1550, 0, 5, 0);
CREATE TABLE CUPTI_ACTIVITY_KIND_MEMORY (memoryKind, address, bytes, start, end, deviceId);
INSERT INTO CUPTI_ACTIVITY_KIND_MEMORY VALUES (3, 4096, 256, 1050, 1590, 0);
