package io.jccl.internal.ib;

import io.jccl.internal.ib.RailPairing.Rail;
import io.jccl.internal.ib.verbs.ConnectionManager;
import io.jccl.internal.ib.verbs.Fault;
import io.jccl.internal.ib.verbs.LinkLayer;
import io.jccl.internal.ib.verbs.MemoryRegion;
import io.jccl.internal.ib.verbs.QueuePair;
import io.jccl.internal.ib.verbs.Route;
import io.jccl.internal.ib.verbs.VerbsException;
import io.jccl.internal.util.Units;
import io.jccl.internal.util.Wire;
import java.io.DataInputStream;
import java.io.DataOutputStream;
import java.io.IOException;
import java.security.SecureRandom;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Deque;
import java.util.List;

/**
 * Connects one link's queue pairs. Both ranks run it, on the side channel's thread, and after each of its three steps
 * tell each other how that went: they make their queue pairs, connect them, and test them with a transfer.
 */
final class QpConnector {
    private static final int PACKET_NUMBER_MASK = (1 << 24) - 1;

    /** About as long as NCCL tries by default. */
    private static final Duration LONGEST_RETRIES = Duration.ofMinutes(1);

    /**
     * One rank's half of a strand.
     *
     * @param listeningPort of its connection manager, if that accepts
     */
    private record End(int pairNumber, long memoryAddress, int remoteKey, int listeningPort, long nonce) {
        void write(DataOutputStream out) throws IOException {
            out.writeInt(pairNumber);
            out.writeLong(memoryAddress);
            out.writeInt(remoteKey);
            out.writeInt(listeningPort);
            out.writeLong(nonce);
        }

        static End read(DataInputStream in) throws IOException {
            return new End(in.readInt(), in.readLong(), in.readInt(), in.readInt(), in.readLong());
        }
    }

    /** How a step went: its problem, or else what the peer must know. */
    private record Outcome(String problem, List<End> ends) {
        void write(DataOutputStream out) throws IOException {
            Wire.writeText(problem, out);
            Wire.writeList(ends, End::write, out);
        }

        static Outcome read(DataInputStream in) throws IOException {
            return new Outcome(in.readUTF(), Wire.readList(End::read, in));
        }
    }

    private interface Step {
        void runOn(int strand) throws VerbsException, InterruptedException;
    }

    private final IbContext site;
    private final int peer;
    private final LinkMemory memory;
    private final SideChannel side;
    private final List<Rail> rails;
    private final boolean dials;
    private final SecureRandom random = new SecureRandom();
    private final Deque<Runnable> releases = new ArrayDeque<>();
    private final List<MemoryRegion> regions = new ArrayList<>();
    private final List<QueuePair> pairs = new ArrayList<>();
    private final List<ConnectionManager> managers = new ArrayList<>();
    private final List<End> ownEnds = new ArrayList<>();
    private final List<QpEndpoint> strands = new ArrayList<>();

    QpConnector(IbContext site, int peer, LinkMemory memory, SideChannel side) {
        this.site = site;
        this.peer = peer;
        this.memory = memory;
        this.side = side;
        rails = site.railsTo(peer);
        dials = site.rank() < peer;
    }

    IbConnection run() throws IOException, InterruptedException {
        try {
            List<End> peerEnds = together("set up", this::prepare);
            together("connect", strand -> connect(strand, peerEnds.get(strand)));
            together("transfer over", this::test);
            return new IbConnection(strands, releases);
        } catch (IOException | InterruptedException | RuntimeException e) {
            releases.forEach(Runnable::run);
            throw e;
        }
    }

    private List<End> together(String verb, Step step) throws IOException, InterruptedException {
        String problem = "";
        for (int strand = 0; strand < memory.strands() && problem.isEmpty(); strand++) {
            try {
                step.runOn(strand);
            } catch (VerbsException e) {
                problem = "rank %d cannot %s %s: %s"
                        .formatted(
                                site.rank(), verb, rail(strand), site.memlock().explain(e, site.bytesToLockFor(peer)));
            }
        }
        side.send(Wire.encode(new Outcome(problem, ownEnds), Outcome::write));
        // Hanging up on unread bytes would reset the connection, and might cost the peer this rank's words.
        Outcome theirs = Wire.decode(side.receive(), Outcome::read);
        if (!problem.isEmpty() || !theirs.problem.isEmpty()) {
            // If both have a problem, the dialler's is the likelier cause.
            boolean own = dials ? !problem.isEmpty() : theirs.problem.isEmpty();
            throw new IOException(own ? problem : theirs.problem);
        }
        return theirs.ends;
    }

    private void prepare(int strand) throws VerbsException {
        IbPort port = site.portOf(rail(strand));
        if (strand < rails.size()) {
            regions.add(
                    port.adapter().register(memory.address(0), memory.segment().byteSize()));
            releases.push(regions.getLast().deregistration());
        }
        QueuePair pair = port.adapter()
                .createQueuePair(
                        port.number(),
                        site.settings().partitionIndex(),
                        LinkMemory.SEND_DEPTH,
                        LinkMemory.receives(strand),
                        patienceWithDriver());
        pairs.add(pair);
        releases.push(pair::close);
        int listeningPort = 0;
        if (port.card().layer() == LinkLayer.IWARP) {
            ConnectionManager manager = new ConnectionManager(site.job().timeout());
            managers.add(manager);
            releases.push(manager::close);
            listeningPort = dials ? 0 : manager.listen(port.card().gid().address());
        }
        ownEnds.add(new End(
                pair.number(), memory.address(0), region(strand).remoteKey(), listeningPort, random.nextLong()));
    }

    private void connect(int index, End theirs) throws VerbsException, InterruptedException {
        Rail rail = rail(index);
        IbPort port = site.portOf(rail);
        QueuePair pair = pairs.get(index);
        QpEndpoint strand = new QpEndpoint(
                index,
                index % rails.size(),
                rail,
                port,
                pair,
                memory,
                region(index).localKey(),
                theirs.memoryAddress,
                theirs.remoteKey);
        strands.add(strand);
        for (int cell = 0; cell < LinkMemory.receives(index); cell++) {
            strand.postReceive(cell);
        }
        long secret = ownEnds.get(index).nonce ^ theirs.nonce;
        if (managers.isEmpty()) {
            pair.connect(
                    route(rail, port.number(), site.settings()), theirs.pairNumber, (int) secret & PACKET_NUMBER_MASK);
        } else if (dials) {
            managers.get(index)
                    .connect(
                            pair,
                            rail.local().gid().address(),
                            rail.remote().gid().address(),
                            theirs.listeningPort,
                            secret);
        } else {
            // The dialler speaks before its request is accepted only to say that it has failed.
            managers.get(index).accept(pair, secret, side::hasNews);
        }
    }

    /** Under iWARP the side that dialled must speak first, and this is its word. */
    private void test(int index) throws VerbsException, InterruptedException {
        QpEndpoint strand = strands.get(index);
        Duration patience = site.job().timeout();
        long start = System.nanoTime();
        while (dials && !strand.tryFence()) {
            Fault fault = strand.pair().fault();
            if (fault != null) {
                throw new VerbsException(fault.words(), 0);
            }
            if (System.nanoTime() - start > patience.toNanos()) {
                throw new VerbsException("nothing came back within " + Units.duration(patience), 0);
            }
            Thread.sleep(Duration.ofNanos(100_000));
        }
    }

    static Route route(Rail rail, int port, IbSettings settings) {
        PortInfo local = rail.local();
        PortInfo remote = rail.remote();
        return new Route(
                port,
                Math.min(local.mtuBytes(), remote.mtuBytes()),
                remote.lid(),
                local.layer() == LinkLayer.ROCE || local.needsGlobalRoute() || remote.needsGlobalRoute(),
                local.gid().index(),
                remote.gid(),
                settings.serviceLevel(),
                settings.trafficClass(),
                settings.timeoutExponent(),
                settings.retries());
    }

    /** Less than the test at start-up waits, so that the driver's own verdict is heard. */
    private Duration patienceWithDriver() {
        return Collections.min(List.of(LONGEST_RETRIES, site.job().timeout().dividedBy(4)));
    }

    private Rail rail(int strand) {
        return rails.get(strand % rails.size());
    }

    private MemoryRegion region(int strand) {
        return regions.get(strand % rails.size());
    }
}
