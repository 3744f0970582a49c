package io.jccl.internal.cli.doctor;

import io.jccl.CommBuffer;
import io.jccl.Communicator;
import io.jccl.DataType;
import io.jccl.internal.util.Wire;
import java.io.DataInputStream;
import java.io.DataOutputStream;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;

/** The steps that all ranks of a job take together. Each comes to the same findings. The rank's thread owns it. */
record JobChecks(Communicator comm) {
    List<Finding> run(String host, List<Finding> ofThisRank) {
        List<String> hostOfRank = gather(host, Wire::writeText, in -> in.readUTF());
        List<String> hosts = hostOfRank.stream().distinct().toList();
        List<Finding> findings = new ArrayList<>();
        findings.add(Finding.ok(
                "job",
                "%d ranks have met on %d %s"
                        .formatted(comm.size(), hosts.size(), hosts.size() == 1 ? "host" : "hosts")));
        findings.addAll(FindingSummary.of(hostOfRank, gatherLists(ofThisRank, Finding::write, Finding::read)));

        comm.barrier();
        List<Double> speeds = gather(
                ComputeSpeed.measure(),
                (Double speed, DataOutputStream out) -> out.writeDouble(speed),
                DataInputStream::readDouble);
        findings.addAll(ComputeSpeed.judge(hostOfRank, speeds));

        List<LinkMeasurement> mine = PairwiseMeasurement.measureAllPairs(
                comm, hosts.stream().map(hostOfRank::indexOf).toList());
        List<LinkMeasurement> all = gatherLists(mine, LinkMeasurement::write, LinkMeasurement::read).stream()
                .flatMap(List::stream)
                .toList();
        findings.addAll(new LinkChecks(hosts, all).run());
        return findings;
    }

    private <T> List<List<T>> gatherLists(List<T> mine, Wire.Writer<T> writer, Wire.Reader<T> reader) {
        return gather(mine, (list, out) -> Wire.writeList(list, writer, out), in -> Wire.readList(reader, in));
    }

    private <T> List<T> gather(T mine, Wire.Writer<T> writer, Wire.Reader<T> reader) {
        return Wire.allGather(this::gatherBytes, mine, writer, reader);
    }

    private List<byte[]> gatherBytes(byte[] mine) {
        long[] counts = new long[comm.size()];
        comm.allGather(CommBuffer.of(new long[] {mine.length}), CommBuffer.of(counts));
        byte[] whole = new byte[Math.toIntExact(Arrays.stream(counts).sum())];
        comm.allGather(CommBuffer.of(mine, DataType.INT8), CommBuffer.of(whole, DataType.INT8), counts);
        ByteBuffer rest = ByteBuffer.wrap(whole);
        List<byte[]> parts = new ArrayList<>();
        for (long count : counts) {
            parts.add(new byte[(int) count]);
            rest.get(parts.getLast());
        }
        return parts;
    }
}
