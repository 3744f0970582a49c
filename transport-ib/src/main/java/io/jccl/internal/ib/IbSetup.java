package io.jccl.internal.ib;

import io.jccl.internal.ib.verbs.Verbs;
import io.jccl.internal.transport.UnavailableTransport;
import io.jccl.internal.util.Log;
import io.jccl.internal.util.Wire;
import io.jccl.schedule.Topology;
import io.jccl.spi.Job;
import io.jccl.spi.Transport;
import java.time.Duration;
import java.util.Collections;
import java.util.List;
import java.util.Optional;
import java.util.function.Supplier;
import java.util.stream.IntStream;

/**
 * Opens the transport, together with all other ranks. They exchange their ports, and then each tests its rails to a
 * neighbour with a transfer, because a queue pair with a wrong GID connects but carries nothing. If any test fails, no
 * pair uses the transport, since nobody can tell which end is at fault.
 */
record IbSetup(Job job, Verbs verbs, Supplier<Memlock> memlock) {
    /** A ring and a tree need fewer links. Demanding memlock for every possible link would refuse large jobs. */
    private static final int LINKS_TO_RESERVE = 16;

    /** This is longer than the retries of an adapter or its driver, so that their own error is the one reported. */
    private static final Duration LONGEST_TEST = Duration.ofSeconds(90);

    Transport run(int maxSlotBytes) {
        IbSettings settings = IbSettings.read(job::setting);
        IbPorts ports = IbPorts.open(verbs, settings, HostAddress::all);
        try {
            List<IbPeerInfo> infos =
                    Wire.allGather(job::allGather, IbPeerInfo.of(ports, settings), IbPeerInfo::write, IbPeerInfo::read);
            RailPairing pairing = new RailPairing(infos);
            if (job.isVerbose() && ports.hasAdapters()) {
                Log.info("JCCL rank %d has the RDMA ports %s, and skips %s"
                        .formatted(job.rank(), infos.get(job.rank()).ports(), ports.skipped()));
            }
            if (infos.stream().allMatch(info -> info.ports().isEmpty())) {
                ports.close();
                return unusable(pairing);
            }
            return tested(new IbContext(job, settings, ports, pairing, memlock.get(), slotBytes(infos, maxSlotBytes)));
        } catch (RuntimeException | Error e) {
            ports.close();
            throw e;
        }
    }

    /** Gives the reason of a rank that has adapters, if there is one, since the user can act on that. */
    private static Transport unusable(RailPairing pairing) {
        List<IbPeerInfo> infos = pairing.infos();
        int owner =
                Math.max(0, infos.stream().map(IbPeerInfo::hasAdapters).toList().indexOf(true));
        String reason = pairing.obstacle(owner, owner).orElseThrow();
        return new UnavailableTransport(_ -> reason, infos.get(owner).hasAdapters());
    }

    private Transport tested(IbContext context) {
        Optional<String> shortage = firstOfAll(shortage(context));
        if (shortage.isPresent()) {
            context.ports().close();
            return new UnavailableTransport(_ -> shortage.get(), true);
        }
        IbTransport transport = new IbTransport(context);
        try {
            Optional<String> problem = firstOfAll(transport.test(neighbours(context.pairing()), timeout()));
            if (problem.isEmpty()) {
                return transport;
            }
            transport.close();
            return new UnavailableTransport(_ -> problem.get(), true);
        } catch (RuntimeException | Error e) {
            transport.close();
            throw e;
        }
    }

    /** Returns the problem of the lowest rank that has one. */
    private Optional<String> firstOfAll(Optional<String> mine) {
        return Wire.allGather(job::allGather, mine.orElse(""), Wire::writeText, in -> in.readUTF()).stream()
                .filter(text -> !text.isEmpty())
                .findFirst();
    }

    /** A test takes at most half of the job's timeout, so that the ranks waiting for its result do not time out. */
    private Duration timeout() {
        return Collections.min(List.of(LONGEST_TEST, job.timeout().dividedBy(2)));
    }

    private Optional<String> shortage(IbContext context) {
        long wanted = context.bytesToLock(LINKS_TO_RESERVE);
        return context.memlock().allows(wanted)
                ? Optional.empty()
                : Optional.of("rank " + job.rank() + " cannot make its links: "
                        + context.memlock().refusal(wanted));
    }

    private List<Integer> neighbours(RailPairing pairing) {
        int rank = job.rank();
        return IntStream.range(0, job.topology().size())
                .filter(peer -> peer != rank && (next(rank) == peer || next(peer) == rank))
                .filter(peer -> pairing.obstacle(rank, peer).isEmpty())
                .boxed()
                .toList();
    }

    /** Returns a rank's counterpart on the next host, or the next rank if there is one host. */
    private int next(int rank) {
        Topology topology = job.topology();
        if (topology.hosts() == 1) {
            return (rank + 1) % topology.size();
        }
        int host = topology.hostOf(rank);
        List<Integer> nextHost = topology.ranksOn((host + 1) % topology.hosts());
        return nextHost.get(topology.ranksOn(host).indexOf(rank) % nextHost.size());
    }

    private static int slotBytes(List<IbPeerInfo> infos, int maxSlotBytes) {
        return (int) infos.stream()
                .flatMap(info -> info.ports().stream())
                .mapToLong(port -> Long.highestOneBit(port.maxMessageBytes()))
                .reduce(maxSlotBytes, Math::min);
    }
}
