package io.jccl.internal.ib;

import io.jccl.internal.net.PortRange;
import io.jccl.internal.topology.Distance;
import java.util.Locale;
import java.util.Optional;
import java.util.function.Function;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * This transport's settings, in NCCL's syntax and with its defaults.
 *
 * @param partitionIndex the index of a key in each port's table, as in NCCL
 * @param timeoutExponent the queue pairs' retransmission timeout, with 0 for never
 * @param gpuDirectLevel how far from a GPU an adapter may be, to be given its memory
 * @param gpuReadLimitBytes longer chunks leave a GPU through the host
 */
record IbSettings(
        boolean disabled,
        HcaFilter adapters,
        GidChoice gids,
        int partitionIndex,
        boolean relaxedOrdering,
        int timeoutExponent,
        int retries,
        int serviceLevel,
        int trafficClass,
        int pairsPerRail,
        Distance gpuDirectLevel,
        long gpuReadLimitBytes,

        PortRange ports) {
    private static final int LONGEST_TIMEOUT_EXPONENT = 31;

    /** Where the settings come from: a job, or the environment if there is no job. */
    interface Source {
        <T> Optional<T> setting(String name, Function<String, T> parser);
    }

    static IbSettings read(Source source) {
        int timeout = source.setting("IB_TIMEOUT", number(0, 255)).orElse(20);
        return new IbSettings(
                source.setting("IB_DISABLE", number(0, 1)).orElse(0) == 1,
                source.setting("IB_HCA", HcaFilter::parse).orElse(HcaFilter.ANY),
                new GidChoice(
                        source.setting("IB_GID_INDEX", number(GidChoice.AUTOMATIC, 255))
                                .orElse(GidChoice.AUTOMATIC),
                        source.setting("IB_ROCE_VERSION_NUM", number(1, 2)).orElse(2) == 2,
                        source.setting("IB_ADDR_FAMILY", IbSettings::isIpv4).orElse(true),
                        source.setting("IB_ADDR_RANGE", AddressRange::parse)),
                source.setting("IB_PKEY", number(0, 0xFFFF)).orElse(0),
                source.setting("IB_PCI_RELAXED_ORDERING", number(0, 2)).orElse(2) != 0,
                timeout > LONGEST_TIMEOUT_EXPONENT ? 0 : timeout,
                source.setting("IB_RETRY_CNT", number(0, 7)).orElse(7),
                source.setting("IB_SL", number(0, 15)).orElse(0),
                source.setting("IB_TC", number(0, 255)).orElse(0),
                source.setting("IB_QPS_PER_CONNECTION", number(1, 128)).orElse(1),
                source.setting("NET_GDR_LEVEL", Distance::parseLevel).orElse(Distance.PXB),
                source.setting("NET_GDR_READ_LIMIT", IbSettings::bytes).orElse(Long.MAX_VALUE),
                source.setting("PORT_RANGE", PortRange::parse).orElse(PortRange.ANY));
    }

    /** Reads a number as C does, so also in hexadecimal and octal. */
    private static Function<String, Integer> number(int least, int most) {
        String expected = "Write a whole number from " + least + " to " + most + ".";
        return text -> {
            try {
                int value = Integer.decode(text);
                if (value < least || value > most) {
                    throw new IllegalArgumentException(expected);
                }
                return value;
            } catch (NumberFormatException e) {
                throw new IllegalArgumentException(expected, e);
            }
        };
    }

    private static boolean isIpv4(String family) {
        return switch (family.toUpperCase(Locale.ROOT)) {
            case "AF_INET" -> true;
            case "AF_INET6" -> false;
            default -> throw new IllegalArgumentException("Write AF_INET or AF_INET6.");
        };
    }

    private static long bytes(String text) {
        Matcher parts = Pattern.compile("([0-9]{1,19}) ?(?:([kmg])(?:i?b)?)?").matcher(text.toLowerCase(Locale.ROOT));
        if (!parts.matches()) {
            throw new IllegalArgumentException("Write a number of bytes, as in 0, 32768 or 32K.");
        }
        int doublings = parts.group(2) == null ? 0 : 10 * (1 + "kmg".indexOf(parts.group(2)));
        return (long) Math.scalb(Double.parseDouble(parts.group(1)), doublings);
    }
}
