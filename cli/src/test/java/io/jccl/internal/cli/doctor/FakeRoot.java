package io.jccl.internal.cli.doctor;

import io.jccl.internal.ib.PortInfo;
import io.jccl.internal.ib.RdmaInventory;
import io.jccl.internal.ib.verbs.Gid;
import io.jccl.internal.ib.verbs.LinkLayer;
import java.io.IOException;
import java.net.InetAddress;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Collectors;

/** A folder that poses as a host's root. */
record FakeRoot(Path path) {
    Path write(String file, String text) throws IOException {
        Files.createDirectories(path.resolve(file).getParent());
        return Files.writeString(path.resolve(file), text + "\n");
    }

    /** Takes a path below {@code sys/devices} that ends in the device's address. */
    void plugInNvidia(String device, String pciClass) throws IOException {
        write("sys/devices/" + device + "/class", pciClass);
        write("sys/devices/" + device + "/vendor", "0x10de");
        link("sys/bus/pci/devices/" + Path.of(device).getFileName(), device);
    }

    void plugInAdapter(String device, String name) throws IOException {
        write("sys/devices/" + device + "/class", "0x020700");
        link("sys/class/infiniband/" + name + "/device", device);
    }

    /** Returns a port whose subnet is its address without the last character. */
    static PortInfo port(String adapter, LinkLayer layer, String address, int mtuBytes, int gigabits) {
        byte[] bytes = InetAddress.ofLiteral(address).getAddress();
        ByteBuffer mapped = ByteBuffer.allocate(16).putInt(8, 0xFFFF).put(16 - bytes.length, bytes);
        String subnet = address.substring(0, address.length() - 1);
        Gid gid = Gid.of(3, mapped.array(), true);
        return new PortInfo(adapter + ":1", layer, subnet, gid, 0, false, mtuBytes, 1 << 30, 1000 * gigabits);
    }

    static RdmaInventory survey(PortInfo... ports) {
        return new RdmaInventory(List.of(ports), List.of(), Long.MAX_VALUE);
    }

    /** Returns the report with single spaces. */
    static String lines(List<Finding> findings) {
        return findings.stream()
                .map(Finding::line)
                .collect(Collectors.joining("\n"))
                .replaceAll(" +", " ");
    }

    private void link(String link, String device) throws IOException {
        Files.createDirectories(path.resolve(link).getParent());
        Files.createSymbolicLink(path.resolve(link), path.resolve("sys/devices/" + device));
    }
}
