package io.jccl.internal.topology;

import java.util.List;
import java.util.Locale;

/** What lies between two PCI devices, in the words of nvidia-smi, the nearest first. */
public enum Distance {
    /** Nothing. No two devices are that near. */
    LOC,
    /** One switch. */
    PIX,
    /** Several switches. */
    PXB,
    /** A host bridge, which is to say a root complex. */
    PHB,
    /** A processor, between two of its host bridges. */
    NODE,
    /** The link between NUMA nodes, or something unknown. */
    SYS;

    /** Returns the farthest distance that one of NCCL's levels allows. Its PHB is anything within a NUMA node. */
    public static Distance parseLevel(String text) {
        int level = text.matches("[0-9]{1,9}")
                ? Integer.parseInt(text)
                : List.of("LOC", "PIX", "PXB", "PHB", "SYS").indexOf(text.toUpperCase(Locale.ROOT));
        return switch (level) {
            case -1 -> throw new IllegalArgumentException("Write LOC, PIX, PXB, PHB or SYS.");
            case 0 -> LOC;
            case 1 -> PIX;
            case 2 -> PXB;
            case 3 -> NODE;
            default -> SYS;
        };
    }

    public boolean isWithin(Distance limit) {
        return compareTo(limit) <= 0;
    }
}
