package io.jccl.internal.topology;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/**
 * Merges a topology file with the detected machine. The file decides where devices sit, since its purpose is to show
 * what a virtual machine hides. What it leaves out, such as NVLinks and names, comes from the machine.
 */
record Overlay(Machine file, Machine found) {
    static Machine of(Machine file, Machine found) {
        return new Overlay(
                        withAddresses(
                                file, found.gpus().stream().map(GpuInfo::id).toList()),
                        found)
                .machine();
    }

    /** Gives addresses to the GPUs of an nvidia-smi table, which are in address order, if their counts are equal. */
    static Machine withAddresses(Machine table, List<String> addresses) {
        if (table.gpus().size() != addresses.size()
                || table.gpus().stream().anyMatch(gpu -> gpu.address().isPresent())) {
            return table;
        }
        List<String> sorted = addresses.stream().sorted().toList();
        Map<String, String> addressOf = new HashMap<>();
        table.gpus().forEach(gpu -> addressOf.put(gpu.id(), sorted.get(addressOf.size())));
        List<GpuInfo> gpus = new ArrayList<>();
        for (GpuInfo gpu : table.gpus()) {
            Map<String, Integer> direct = new HashMap<>();
            gpu.nvLinks().direct().forEach((peer, count) -> direct.put(addressOf.getOrDefault(peer, peer), count));
            NvLinks links =
                    new NvLinks(direct, gpu.nvLinks().switched(), gpu.nvLinks().gigabytesPerSecond());
            gpus.add(new GpuInfo(sorted.get(gpus.size()), gpu.position(), links));
        }
        return new Machine(table.source(), gpus, table.adapters(), table.unidentified(), table.notes());
    }

    private Machine machine() {
        List<GpuInfo> gpus = new ArrayList<>();
        file.gpus().forEach(gpu -> gpus.add(completed(gpu)));
        for (GpuInfo gpu : found.gpus()) {
            if (file.findGpu(gpu.id()).isEmpty()) {
                gpus.add(new GpuInfo(
                        gpu.id(), file.unidentified().getOrDefault(gpu.id(), gpu.position()), gpu.nvLinks()));
            }
        }
        List<AdapterInfo> adapters = new ArrayList<>();
        found.adapters().forEach(adapter -> adapters.add(adapter.at(positionOf(adapter))));
        file.adapters().stream().filter(adapter -> !isFound(adapter)).forEach(adapters::add);

        Map<String, Position> unidentified = new HashMap<>(file.unidentified());
        gpus.forEach(gpu -> unidentified.remove(gpu.id()));
        adapters.forEach(adapter -> unidentified.remove(adapter.address()));
        return new Machine(file.source() + ", over " + found.source(), gpus, adapters, unidentified, notes());
    }

    private GpuInfo completed(GpuInfo gpu) {
        return file.hasNvLinks()
                ? gpu
                : new GpuInfo(gpu.id(), gpu.position(), found.gpuAt(gpu.id()).nvLinks());
    }

    private Position positionOf(AdapterInfo adapter) {
        // If the table's GPUs were not matched, moving only the adapters would separate them from their GPUs.
        boolean isUnfitted = file.gpus().stream().anyMatch(gpu -> gpu.address().isEmpty());
        if (isUnfitted && !found.gpus().isEmpty()) {
            return adapter.position();
        }
        return file.adapters().stream()
                .filter(described -> haveOneAddress(described, adapter))
                .findFirst()
                .or(() -> file.findAdapter(adapter.name()))
                .map(AdapterInfo::position)
                .or(() -> Optional.ofNullable(file.unidentified().get(adapter.address())))
                .orElse(adapter.position());
    }

    private boolean isFound(AdapterInfo described) {
        return found.adapters().stream()
                .anyMatch(adapter ->
                        haveOneAddress(described, adapter) || adapter.name().equals(described.name()));
    }

    private static boolean haveOneAddress(AdapterInfo one, AdapterInfo other) {
        return !one.address().isEmpty() && one.address().equals(other.address());
    }

    private List<String> notes() {
        List<String> notes = new ArrayList<>(file.notes());
        notes.addAll(found.notes());
        long absent = file.gpus().stream()
                .filter(gpu -> found.findGpu(gpu.id()).isEmpty())
                .count();
        if (absent > 0) {
            notes.add("GPUs of the file that were not found on this machine: %d of %d."
                    .formatted(absent, file.gpus().size()));
        }
        return notes;
    }
}
