package io.jccl.jcuda;

import io.jccl.CommBuffer;
import io.jccl.DataType;
import io.jccl.internal.cuda.Pointers;
import jcuda.Pointer;
import jcuda.driver.CUstream;
import jcuda.runtime.cudaStream_t;

/**
 * Turns JCuda's objects, which hide their addresses and handles, into JCCL's arguments.
 *
 * {@snippet :
 * CommBuffer gradients = FromJCuda.buffer(pointer, DataType.FLOAT32, count);
 * comm.onStream(FromJCuda.stream(stream)).allReduce(gradients, ReduceOp.AVG);
 * }
 */
public final class FromJCuda {
    private FromJCuda() {}

    /** Views GPU memory from either of JCuda's APIs, with the pointer's byte offset, as in the example above. */
    public static CommBuffer buffer(Pointer pointer, DataType type, long count) {
        return CommBuffer.ofDevice(Pointers.rawValue(pointer), type, count);
    }

    /** Returns the handle of a stream of the driver API, as in {@code comm.onStream(FromJCuda.stream(stream))}. */
    public static long stream(CUstream stream) {
        return Pointers.rawValue(stream);
    }

    /** Returns the handle of a stream of the runtime API, as in {@code comm.onStream(FromJCuda.stream(stream))}. */
    public static long stream(cudaStream_t stream) {
        return Pointers.rawValue(stream);
    }
}
