package io.jccl.internal.cuda;

import static java.nio.file.StandardOpenOption.CREATE;
import static java.nio.file.StandardOpenOption.WRITE;

import io.jccl.DeviceException;
import io.jccl.internal.util.Deadline;
import io.jccl.internal.util.Downcalls;
import java.io.IOException;
import java.lang.foreign.SymbolLookup;
import java.nio.channels.FileChannel;
import java.nio.file.Path;
import java.time.Duration;
import jcuda.driver.CUresult;
import jcuda.driver.JCudaDriver;

/** Loads the native libraries, or says in plain words why there is no GPU to use. */
final class DriverLoader {
    private static final String LIBRARY = "libcuda.so.1";
    private static final Duration UNPACK_TIMEOUT = Duration.ofSeconds(60);

    private DriverLoader() {}

    static Driver load() {
        DriverCalls raw = new DriverCalls(findDriver());
        try {
            loadJCuda();
        } catch (LinkageError _) {
            throw new DeviceException("GPU memory cannot be used: JCuda's native library did not load. It needs Linux"
                    + " on x86-64, jcuda-natives on the class path, and a java.io.tmpdir that it can write to and"
                    + " run programs from.");
        }
        int result = CudaErrors.of(() -> JCudaDriver.cuInit(0));
        if (result == CUresult.CUDA_ERROR_NO_DEVICE) {
            throw new DeviceException(
                    "No GPU is available: the NVIDIA driver finds none. Check nvidia-smi and CUDA_VISIBLE_DEVICES.");
        }
        CudaErrors.check("start", result);
        return new NativeDriver(raw);
    }

    static SymbolLookup findDriver() {
        return Downcalls.load(LIBRARY)
                .orElseThrow(() ->
                        new DeviceException("No GPU is available: the NVIDIA driver (" + LIBRARY + ") is not installed."
                                + " Install it, give the container the host's GPUs, or use host memory."));
    }

    /**
     * JCuda unpacks its library to a fixed name in the temporary folder, and loads whatever it finds there. Ranks that
     * start together would crash on each other's half-written file, so a file lock keeps processes apart, and this
     * monitor keeps threads apart.
     */
    private static synchronized void loadJCuda() {
        Path lockFile =
                Path.of(System.getProperty("java.io.tmpdir"), "jccl-" + System.getProperty("user.name") + ".lock");
        try (FileChannel lock = FileChannel.open(lockFile, CREATE, WRITE)) {
            new Deadline(UNPACK_TIMEOUT).pollOrThrow(() -> tryLock(lock), "another process to unlock " + lockFile);
            initializeJCuda();
        } catch (IOException _) {
            // Nothing can be unpacked there either, but the library may be on java.library.path.
            initializeJCuda();
        }
    }

    private static boolean tryLock(FileChannel lock) {
        try {
            return lock.tryLock() != null;
        } catch (IOException _) {
            // This file system has no locks.
            return true;
        }
    }

    private static void initializeJCuda() {
        CudaErrors.of(() -> JCudaDriver.cuDriverGetVersion(new int[1]));
    }
}
