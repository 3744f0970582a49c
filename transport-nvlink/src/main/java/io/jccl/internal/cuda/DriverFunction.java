package io.jccl.internal.cuda;

/**
 * The driver functions that JCCL calls through FFM. JCuda makes no stream or context from a raw handle, hides the bytes
 * of an IPC handle, gives a MIG instance its parent's UUID, makes no dma-buf, loads no library, and can be set to throw
 * for a stream that is merely busy.
 */
enum DriverFunction {
    GET_CURRENT_CONTEXT("cuCtxGetCurrent"),
    PUSH_CONTEXT("cuCtxPushCurrent_v2"),
    POP_CONTEXT("cuCtxPopCurrent_v2"),
    GET_UUID("cuDeviceGetUuid_v2"),
    GET_POINTER_ATTRIBUTES("cuPointerGetAttributes"),
    GET_IPC_HANDLE("cuIpcGetMemHandle"),
    OPEN_IPC_HANDLE("cuIpcOpenMemHandle_v2"),
    GET_RANGE_HANDLE("cuMemGetHandleForAddressRange"),
    PIN("cuMemHostRegister_v2"),
    UNPIN("cuMemHostUnregister"),
    GET_PINNED_ADDRESS("cuMemHostGetDevicePointer_v2"),
    QUERY_STREAM("cuStreamQuery"),
    GET_STREAM_CONTEXT("cuStreamGetCtx"),
    IS_CAPTURING("cuStreamIsCapturing"),
    COPY("cuMemcpyAsync"),
    LOAD_LIBRARY("cuLibraryLoadData"),
    GET_LIBRARY_MODULE("cuLibraryGetModule"),
    GET_FUNCTION("cuModuleGetFunction"),
    LAUNCH("cuLaunchKernelEx"),
    WRITE_VALUE("cuStreamWriteValue32_v2"),
    AWAIT_VALUE("cuStreamWaitValue32_v2"),
    BATCH_MEMORY_OPERATIONS("cuStreamBatchMemOp_v2"),
    RECORD_EVENT("cuEventRecord"),
    AWAIT_EVENT("cuStreamWaitEvent"),
    QUERY_EVENT("cuEventQuery"),
    SET_BYTES("cuMemsetD8Async"),
    GET_STREAM_ID("cuStreamGetId"),
    GET_CONTEXT_DEVICE("cuCtxGetDevice"),
    EXCHANGE_CAPTURE_MODE("cuThreadExchangeStreamCaptureMode"),
    BEGIN_CAPTURE("cuStreamBeginCapture_v2"),
    END_CAPTURE("cuStreamEndCapture"),
    GET_CAPTURE("cuStreamGetCaptureInfo_v2"),
    UPDATE_CAPTURE("cuStreamUpdateCaptureDependencies"),
    ADD_RECORD_NODE("cuGraphAddEventRecordNode"),
    ADD_EDGES("cuGraphAddDependencies"),
    REMOVE_EDGES("cuGraphRemoveDependencies"),
    INSTANTIATE_GRAPH("cuGraphInstantiateWithFlags"),
    LAUNCH_GRAPH("cuGraphLaunch"),
    DESTROY_GRAPH("cuGraphDestroy"),
    DESTROY_EXECUTABLE("cuGraphExecDestroy");

    final String symbol;

    DriverFunction(String symbol) {
        this.symbol = symbol;
    }
}
