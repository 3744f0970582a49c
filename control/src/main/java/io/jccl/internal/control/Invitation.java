package io.jccl.internal.control;

import io.jccl.SetupException;
import io.jccl.internal.control.message.PeerInfo;
import io.jccl.internal.control.message.RecordCodec;
import io.jccl.internal.net.Addresses;
import io.jccl.internal.util.Wire;
import java.io.UncheckedIOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.util.Base64;
import java.util.List;

/**
 * All that a newcomer needs to join a running job.
 *
 * @param key the job's own key, which does not reveal the secret that it was derived from
 * @param contacts ranks to ask for admission; one that still runs is enough
 * @param terms the settings that the newcomer must share
 */
public record Invitation(String key, List<PeerInfo> contacts, String terms) {
    private static final String PREFIX = "jccl1-invitation:";
    private static final int MAX_CONTACTS = 16;
    private static final RecordCodec CODEC = RecordCodec.of(Invitation.class);

    public Invitation {
        contacts = List.copyOf(contacts.subList(0, Math.min(contacts.size(), MAX_CONTACTS)));
    }

    public static boolean isInvitation(String text) {
        return text.strip().startsWith(PREFIX);
    }

    public static Invitation decode(String text) {
        try {
            Invitation invitation = (Invitation)
                    Wire.decode(Base64.getUrlDecoder().decode(text.strip().substring(PREFIX.length())), CODEC.reader());
            if (!invitation.key.isEmpty() && !invitation.contacts.isEmpty()) {
                return invitation;
            }
        } catch (IllegalArgumentException | UncheckedIOException damaged) {
            // Reported below, without the text, which may hold most of the key.
        }
        throw new SetupException("The invitation is damaged. Pass the whole string that invitation() returned.");
    }

    public String encode() {
        return PREFIX + Base64.getUrlEncoder().encodeToString(Wire.encode(this, CODEC.writer()));
    }

    /** Returns the local address from which the job is reached. */
    InetAddress localAddress() {
        InetSocketAddress contact = contacts.getFirst().address();
        return Addresses.sourceFor(contact)
                .orElseThrow(() ->
                        new SetupException("This host has no route to the job at " + Addresses.format(contact) + "."));
    }

    @Override
    public String toString() {
        return "an invitation to the job on " + contacts.getFirst().host();
    }
}
