package io.jccl.internal.net;

import io.jccl.SetupException;
import java.io.IOException;
import java.math.BigInteger;
import java.net.InetAddress;
import java.net.InterfaceAddress;
import java.net.NetworkInterface;
import java.net.SocketException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;

/**
 * A network interface, under one of its addresses.
 *
 * @param prefixBits how much of the address names its subnet
 * @param megabits the speed of its link, or {@link #UNKNOWN_SPEED}
 */
public record Nic(String name, InetAddress address, int prefixBits, int megabits) {
    public static final int UNKNOWN_SPEED = 0;

    /** Bridges, tunnels and container links, which seldom lead to another host, or do so slowly. */
    private static final List<String> VIRTUAL =
            List.of("docker", "br-", "veth", "virbr", "cali", "cni", "flannel", "tun", "vxlan", "cilium", "kube-");

    /** Returns one for each address of each of this host's running interfaces. */
    public static List<Nic> ofThisHost() {
        List<Nic> nics = new ArrayList<>();
        try {
            for (NetworkInterface nic : NetworkInterface.networkInterfaces().toList()) {
                if (nic.isUp()) {
                    int megabits = speedOf(nic.getName());
                    for (InterfaceAddress each : nic.getInterfaceAddresses()) {
                        nics.add(new Nic(nic.getName(), each.getAddress(), each.getNetworkPrefixLength(), megabits));
                    }
                }
            }
        } catch (SocketException e) {
            throw new SetupException("JCCL cannot list this host's network interfaces: " + e.getMessage(), e);
        }
        return nics;
    }

    public AddressFamily family() {
        return AddressFamily.of(address);
    }

    public boolean isVirtual() {
        return VIRTUAL.stream().anyMatch(name::startsWith);
    }

    /** Returns whether each of the two has the other in its subnet. */
    public boolean sharesSubnetWith(Nic other) {
        byte[] bytes = address.getAddress();
        BigInteger difference = new BigInteger(1, bytes).xor(new BigInteger(1, other.address.getAddress()));
        return family() == other.family()
                && difference.bitLength() <= Byte.SIZE * bytes.length - Math.max(prefixBits, other.prefixBits);
    }

    private static int speedOf(String name) {
        try {
            String text = Files.readString(Path.of("/sys/class/net", name, "speed"));
            return Math.max(UNKNOWN_SPEED, Integer.parseInt(text.strip()));
        } catch (IOException | NumberFormatException driverDoesNotTell) {
            return UNKNOWN_SPEED;
        }
    }
}
