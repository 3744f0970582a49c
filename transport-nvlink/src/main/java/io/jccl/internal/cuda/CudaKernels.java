package io.jccl.internal.cuda;

import static java.nio.charset.StandardCharsets.US_ASCII;

import io.jccl.DeviceException;
import java.io.IOException;
import java.io.InputStream;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import jcuda.driver.CUfunction;
import jcuda.driver.CUmodule;
import jcuda.driver.JCudaDriver;

/** The kernels of one context, each loaded from its PTX file when first launched. The device's caller owns it. */
final class CudaKernels implements AutoCloseable {
    private final DriverCalls raw;
    private final long context;
    private final Map<String, Long> functions = new HashMap<>();
    private final List<CUmodule> modules = new ArrayList<>();

    CudaKernels(DriverCalls raw, long context) {
        this.raw = raw;
        this.context = context;
    }

    long named(String kernel) {
        return functions.computeIfAbsent(kernel, this::load);
    }

    @Override
    public void close() {
        modules.forEach(module -> raw.bound(context, () -> JCudaDriver.cuModuleUnload(module)));
        modules.clear();
    }

    private long load(String kernel) {
        String ptx = readPtx(kernel);
        String action = "load the " + kernel + " kernel, which needs a driver for CUDA 12 or newer";
        CUmodule module = new CUmodule();
        CudaErrors.check(action, raw.bound(context, () -> JCudaDriver.cuModuleLoadData(module, ptx)));
        modules.add(module);
        CUfunction function = new CUfunction();
        CudaErrors.check(action, raw.bound(context, () -> JCudaDriver.cuModuleGetFunction(function, module, "run")));
        return Pointers.rawValue(function);
    }

    private static String readPtx(String kernel) {
        String file = kernel + ".ptx";
        try (InputStream ptx = CudaKernels.class.getResourceAsStream(file)) {
            return new String(Objects.requireNonNull(ptx, file).readAllBytes(), US_ASCII);
        } catch (IOException e) {
            throw new DeviceException("Could not read " + file + " from JCCL's jar.", e);
        }
    }
}
