package io.jccl.internal.socket;

import io.jccl.internal.net.InterfaceFilter;
import io.jccl.internal.net.Nic;
import io.jccl.spi.Job;
import java.util.List;
import java.util.Optional;

/**
 * The interfaces that a rank would offer for a job's data, for {@code jccl doctor}.
 *
 * @param nics the best first. One that no filter could select has no name
 * @param areNamed whether settings have chosen them, so that a job would not leave out one that does not work
 */
public record TcpInventory(List<Nic> nics, boolean areNamed) {
    /** Needs nothing from the other ranks. */
    public static TcpInventory of(Job job) {
        Optional<List<Nic>> named = InterfaceSelector.named(job);
        List<Nic> nics = named.orElseGet(() -> SharedNetworks.offer(job));
        if (nics.isEmpty()) {
            nics = List.of(InterfaceFilter.ANY.selectOutward(Nic.ofThisHost()).stream()
                    .filter(nic -> nic.address().equals(job.address()))
                    .findFirst()
                    .orElseGet(() -> InterfaceSelector.alone(job.address())));
        }
        return new TcpInventory(nics, named.isPresent());
    }
}
