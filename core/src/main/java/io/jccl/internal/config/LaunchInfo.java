package io.jccl.internal.config;

import java.net.InetSocketAddress;
import java.util.Optional;

/**
 * What a launcher has told this process.
 *
 * @param launcher its name, for messages
 * @param job a name that all hosts of this job share with no other job; empty if the launcher gives none
 * @param rendezvous where the ranks meet unless {@code JCCL_RENDEZVOUS} is set
 * @param refusal why the processes that it started cannot form a job, and what to do
 */
public record LaunchInfo(
        String launcher,
        int rank,
        Optional<Integer> size,
        String job,
        RendezvousHint rendezvous,
        Optional<String> refusal) {
    LaunchInfo(String launcher, int rank, Optional<Integer> size, String job, RendezvousHint rendezvous) {
        this(launcher, rank, size, job, rendezvous, Optional.empty());
    }

    /** Describes a launcher whose variables promise more processes than it has started. */
    static LaunchInfo refused(String launcher, int started, String refusal) {
        return new LaunchInfo(launcher, 0, Optional.of(started), "", new Unknown(), Optional.of(refusal));
    }

    public sealed interface RendezvousHint {}

    /** All ranks are on this host, where no other job has this key. */
    public record ThisHost(String key) implements RendezvousHint {}

    /**
     * The ranks meet on the job's first host, at a port that follows from the job's number.
     *
     * @param serves whether this is the first process there, which need not be rank 0
     */
    public record FirstHost(String name, long jobNumber, boolean serves) implements RendezvousHint {}

    /** The launcher has set an address aside for rank 0. */
    public record Address(InetSocketAddress address) implements RendezvousHint {}

    /** The launcher keeps PyTorch's key-value store at this address, on rank 0's host. */
    public record Store(InetSocketAddress address) implements RendezvousHint {}

    /** The launcher does not say where rank 0 is, so the user must. */
    public record Unknown() implements RendezvousHint {}
}
