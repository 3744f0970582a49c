package io.jccl.internal.cuda;

import io.jccl.DeviceException;
import java.util.function.IntSupplier;
import java.util.stream.IntStream;
import jcuda.CudaException;
import jcuda.driver.CUresult;
import jcuda.driver.JCudaDriver;

/** Turns the driver's result codes into exceptions. */
final class CudaErrors {
    private CudaErrors() {}

    /** Returns the code of a JCuda call, also in a program that has told JCuda to throw instead. */
    static int of(IntSupplier call) {
        try {
            return call.getAsInt();
        } catch (CudaException e) {
            // Its message is the name of the code.
            return IntStream.range(0, CUresult.CUDA_ERROR_UNKNOWN)
                    .filter(code -> CUresult.stringFor(code).equals(e.getMessage()))
                    .findFirst()
                    .orElse(CUresult.CUDA_ERROR_UNKNOWN);
        }
    }

    /** Makes a JCuda call. {@code action} completes the sentence "CUDA could not ...". */
    static void check(String action, IntSupplier call) {
        check(action, of(call));
    }

    /** Returns the answer of a query for a stream or an event. */
    static boolean isReady(int result) {
        if (result == CUresult.CUDA_ERROR_NOT_READY) {
            return false;
        }
        check("finish the work on the GPU", result);
        return true;
    }

    static void check(String action, int result) {
        if (result != CUresult.CUDA_SUCCESS) {
            String[] reason = {"unknown error"};
            of(() -> JCudaDriver.cuGetErrorString(result, reason));
            throw new DeviceException(
                    "CUDA could not %s: %s (%s).".formatted(action, reason[0], CUresult.stringFor(result)));
        }
    }
}
