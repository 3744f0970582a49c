package io.jccl.internal.ib;

import io.jccl.internal.config.Variables;
import io.jccl.internal.ib.verbs.Verbs;
import java.util.List;

/**
 * What the transport would find on this host, for {@code jccl doctor}.
 *
 * @param skipped a clause for each adapter or port that is not used, or why there is none
 * @param lockableBytes how much memory the process may pin, or {@link Long#MAX_VALUE}
 */
public record RdmaInventory(List<PortInfo> ports, List<String> skipped, long lockableBytes) {

    /** Opens the adapters as a job would, and closes them again. */
    public static RdmaInventory of(Variables variables) {
        IbSettings settings = IbSettings.read(variables::read);
        Memlock memlock = Memlock.ofThisProcess();
        try (IbPorts ports = IbPorts.open(Verbs.installed(), settings, HostAddress::all)) {
            return new RdmaInventory(
                    ports.usable().stream().map(IbPort::info).toList(),
                    List.copyOf(ports.skipped()),
                    memlock.allows(Long.MAX_VALUE) ? Long.MAX_VALUE : memlock.limitBytes());
        }
    }
}
