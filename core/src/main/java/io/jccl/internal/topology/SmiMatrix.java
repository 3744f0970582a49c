package io.jccl.internal.topology;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Pattern;

/** The table that {@code nvidia-smi topo -m} prints, with a row and a column for each GPU and then each adapter. */
record SmiMatrix(TopologyFile file, List<Row> rows) {
    /** No GPU has more NVLinks. A row that adds up to more repeats the same links to a switch in each cell. */
    private static final int MOST_DIRECT_NVLINKS = 18;

    private static final Pattern SEPARATOR = Pattern.compile("[\\h|,;\"]+");
    private static final Pattern GPU = Pattern.compile("GPU[0-9]+");
    private static final Pattern CELL = Pattern.compile("X|NV[1-9][0-9]?|PIX|PXB|PHB|NODE|SYS|SOC");
    private static final Pattern FIRST_OTHER_COLUMN = Pattern.compile("(?i)(?:CPU|NUMA|GPU)(?:_?Affinity)?");

    /**
     * One device's row.
     *
     * @param affinity its first CPUs, or nothing
     */
    record Row(int line, String label, List<String> cells, String affinity) {}

    static boolean isHeader(String line) {
        if (!line.contains("GPU0")) {
            return false;
        }
        List<String> words = words(line);
        return words.getFirst().equals("GPU0")
                && (words.size() == 1 || !CELL.matcher(words.get(1)).matches());
    }

    static Machine read(TopologyFile file, int headerLine) {
        List<String> labels = words(file.lines().get(headerLine)).stream()
                .takeWhile(word -> !FIRST_OTHER_COLUMN.matcher(word).matches())
                .toList();
        int gpus = (int) labels.stream().filter(GPU.asMatchPredicate()).count();
        file.requireAtMost(TopologyFile.MOST_GPUS, gpus, "GPUs", headerLine);
        file.requireAtMost(TopologyFile.MOST_ADAPTERS, labels.size() - gpus, "adapters", headerLine);
        if (labels.stream().distinct().count() < labels.size()) {
            throw file.error(headerLine, "the header names a device twice.");
        }
        List<Row> rows = new ArrayList<>();
        for (int line = headerLine + 1; line < file.lines().size() && rows.size() < labels.size(); line++) {
            if (file.lines().get(line).chars().anyMatch(Character::isLetterOrDigit)) {
                rows.add(row(file, line, labels, rows));
            }
        }
        if (rows.size() < labels.size()) {
            throw file.error(
                    file.lines().size() - 1,
                    "the table ends before the row of " + labels.get(rows.size()) + ". Paste all of it.");
        }
        return new SmiMatrix(file, rows).machine();
    }

    private static Row row(TopologyFile file, int line, List<String> labels, List<Row> above) {
        List<String> words = words(file.lines().get(line));
        String label = labels.get(above.size());
        if (!words.getFirst().equals(label)) {
            throw file.error(
                    line,
                    "the row of %s should come here, but the line starts with \"%s\"."
                            .formatted(label, words.getFirst()));
        }
        if (words.size() <= labels.size()) {
            throw file.error(
                    line,
                    "the row of %s has %d cells for %d devices. Was it cut or wrapped?"
                            .formatted(label, words.size() - 1, labels.size()));
        }
        List<String> cells = words.subList(1, 1 + labels.size()).stream()
                .map(cell -> cell.toUpperCase(Locale.ROOT))
                .toList();
        for (int column = 0; column < cells.size(); column++) {
            String cell = cells.get(column);
            String found = "%s to %s is \"%s\"".formatted(label, labels.get(column), cell);
            if (!CELL.matcher(cell).matches()) {
                throw file.error(
                        line, found + ", but \"nvidia-smi topo -m\" writes X, NV#, PIX, PXB, PHB, NODE or SYS.");
            }
            if (cell.equals("X") != (column == above.size())) {
                throw file.error(line, found + ", but X belongs on the diagonal and only there.");
            }
            if (column < above.size() && !cell.equals(above.get(column).cells().get(above.size()))) {
                throw file.error(
                        line, found + ", but line " + (above.get(column).line() + 1) + " says otherwise.");
            }
        }
        String next = words.size() > 1 + cells.size() ? words.get(1 + cells.size()) : "";
        if (CELL.matcher(next).matches()) {
            throw file.error(line, "the row of " + label + " has more cells than the header has devices.");
        }
        return new Row(line, label, cells, next.matches("[0-9-]+") ? next : "");
    }

    private static List<String> words(String line) {
        return SEPARATOR.splitAsStream(line).filter(word -> !word.isEmpty()).toList();
    }

    private Machine machine() {
        List<Position> positions = PositionInference.of(rows.size(), this::distance);
        Map<String, String> names = adapterNames();
        List<GpuInfo> gpus = new ArrayList<>();
        List<AdapterInfo> adapters = new ArrayList<>();
        for (int i = 0; i < rows.size(); i++) {
            String label = rows.get(i).label();
            if (GPU.matcher(label).matches()) {
                gpus.add(new GpuInfo(label, positions.get(i), nvLinks(rows.get(i))));
            } else {
                String name = names.getOrDefault(label + ":", label);
                adapters.add(new AdapterInfo(name, "", positions.get(i), true, AdapterInfo.UNKNOWN_SPEED));
            }
        }
        String note = "The table has no speeds. An NVLink counts as 20 GB/s, and a PCI link as 12.";
        return new Machine(file.name(), gpus, adapters, Map.of(), List.of(note));
    }

    /** An NVLink cell hides the PCI distance of two GPUs, but different CPU affinities show two NUMA nodes. */
    private Optional<Distance> distance(int one, int other) {
        String cell = rows.get(one).cells().get(other);
        if (!cell.startsWith("NV")) {
            return Optional.of(cell.equals("SOC") ? Distance.SYS : Distance.valueOf(cell));
        }
        String affinity = rows.get(one).affinity();
        String otherAffinity = rows.get(other).affinity();
        boolean apart = !affinity.isEmpty() && !otherAffinity.isEmpty() && !affinity.equals(otherAffinity);
        return apart ? Optional.of(Distance.SYS) : Optional.empty();
    }

    private NvLinks nvLinks(Row row) {
        Map<String, Integer> counts = new HashMap<>();
        for (int column = 0; column < rows.size(); column++) {
            String cell = row.cells().get(column);
            if (cell.startsWith("NV")) {
                counts.put(rows.get(column).label(), Integer.parseInt(cell.substring(2)));
            }
        }
        var summary = counts.values().stream().mapToInt(Integer::intValue).summaryStatistics();
        return summary.getSum() > MOST_DIRECT_NVLINKS && summary.getMin() == summary.getMax()
                ? new NvLinks(Map.of(), summary.getMax(), Bandwidths.UNKNOWN_NVLINK)
                : new NvLinks(counts, 0, Bandwidths.UNKNOWN_NVLINK);
    }

    /** Newer drivers label adapters NIC0, NIC1 and so on, and name them below, as in {@code NIC0: mlx5_0}. */
    private Map<String, String> adapterNames() {
        Map<String, String> names = new HashMap<>();
        file.lines().stream()
                .skip(rows.getLast().line())
                .map(SmiMatrix::words)
                .filter(words -> words.size() == 2)
                .forEach(words -> names.putIfAbsent(words.getFirst(), words.getLast()));
        return names;
    }
}
