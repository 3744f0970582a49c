package io.jccl.internal.topology;

import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** What links deliver, in GB/s each way. These are NCCL's planning figures, not measurements. */
final class Bandwidths {
    /** The rate of PCIe 3.0 x16. */
    static final double UNKNOWN_PCI = 12;

    static final double UNKNOWN_NVLINK = 20;
    static final double UNKNOWN_INTERCONNECT = 10;

    private static final int USUAL_LANES = 16;
    private static final Pattern TRANSFERS = Pattern.compile("([1-9][0-9]{0,2}(?:\\.[0-9]+)?) ?GT/s.*");

    private Bandwidths() {}

    /** Takes a speed as sysfs writes it, such as {@code 16.0 GT/s PCIe}. Virtual machines leave out either. */
    static double pci(String speed, int lanes) {
        Matcher matcher = TRANSFERS.matcher(speed);
        double gigatransfers = matcher.matches() ? Double.parseDouble(matcher.group(1)) : 8;
        // The first two generations spend ten bits on a byte.
        double useful = gigatransfers < 8 ? gigatransfers * 8 / 10 : gigatransfers;
        return UNKNOWN_PCI * useful / 8 * (lanes > 0 ? lanes : USUAL_LANES) / USUAL_LANES;
    }

    /** Takes a compute capability as in 90 for Hopper. */
    static double nvLink(int computeCapability) {
        if (computeCapability >= 100) {
            return 40.1;
        }
        return switch (computeCapability) {
            case 60 -> 18;
            case 86 -> 12;
            case 90 -> 20.6;
            default -> UNKNOWN_NVLINK;
        };
    }

    /** Takes a processor's vendor and model as CPUID gives them. */
    static double interconnect(String vendor, int model) {
        if (vendor.equals("AuthenticAMD")) {
            return 16;
        }
        if (!vendor.equals("GenuineIntel") || model <= 0) {
            return UNKNOWN_INTERCONNECT;
        }
        int skylake = 0x55;
        int sapphireRapids = 0x8F;
        int emeraldRapids = 0xCF;
        if (model >= sapphireRapids) {
            return model >= emeraldRapids ? 40 : 22;
        }
        return model >= skylake ? 10 : 6;
    }
}
