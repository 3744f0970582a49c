package io.jccl.internal.cli.doctor;

import io.jccl.DeviceException;
import io.jccl.internal.gpu.staging.Devices;
import java.util.List;
import java.util.stream.IntStream;

/**
 * The result of initialising CUDA.
 *
 * @param models the models of the GPUs that this process may use
 * @param problem why there are none, or empty
 */
record Cuda(List<String> models, String problem) {
    static Cuda start() {
        try (var device = Devices.load()) {
            return new Cuda(
                    IntStream.range(0, device.count())
                            .mapToObj(ordinal -> device.describe(ordinal).replaceFirst("^\\[.*?] ", ""))
                            .toList(),
                    "");
        } catch (DeviceException e) {
            return new Cuda(List.of(), String.valueOf(e.getMessage()));
        }
    }

    boolean works() {
        return !models.isEmpty();
    }
}
