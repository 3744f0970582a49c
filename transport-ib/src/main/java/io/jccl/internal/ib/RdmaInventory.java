package io.jccl.internal.ib;

import io.jccl.internal.config.Variables;
import io.jccl.internal.ib.verbs.Gid;
import io.jccl.internal.ib.verbs.LinkLayer;
import io.jccl.internal.ib.verbs.Verbs;
import java.util.List;

/**
 * What the transport would find on this host, for {@code jccl doctor}.
 *
 * @param skipped a clause for each adapter or port that is not used, or why there is none
 * @param lockableBytes how much memory the process may pin, or {@link Long#MAX_VALUE}
 */
public record RdmaInventory(List<UsablePort> ports, List<String> skipped, long lockableBytes) {
    /**
     * A port that a job would use.
     *
     * @param name as in {@code mlx5_0:1}
     * @param subnet the same for ports that would be paired
     */
    public record UsablePort(
            String name, LinkLayer layer, Gid gid, String subnet, int mtuBytes, int megabitsPerSecond) {
        public String adapter() {
            return name.substring(0, name.lastIndexOf(':'));
        }
    }

    /** Opens the adapters as a job would, and closes them again. */
    public static RdmaInventory of(Variables variables) {
        IbSettings settings = IbSettings.read(variables::read);
        Memlock memlock = Memlock.ofThisProcess();
        try (IbPorts ports = IbPorts.open(Verbs.installed(), settings, HostAddress::all)) {
            return new RdmaInventory(
                    ports.usable().stream().map(port -> describe(port.info())).toList(),
                    List.copyOf(ports.skipped()),
                    memlock.allows(Long.MAX_VALUE) ? Long.MAX_VALUE : memlock.limitBytes());
        }
    }

    private static UsablePort describe(PortInfo info) {
        return new UsablePort(
                info.name(), info.layer(), info.gid(), info.subnet(), info.mtuBytes(), info.megabitsPerSecond());
    }
}
