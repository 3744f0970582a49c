package io.jccl.internal.setup;

import io.jccl.CommTimeoutException;
import io.jccl.RankFailedException;
import io.jccl.SetupException;
import io.jccl.internal.control.ControlPlane;
import io.jccl.internal.control.ControlPlaneFactory;
import io.jccl.internal.control.Invitation;
import io.jccl.internal.control.message.Failure;
import io.jccl.internal.control.rendezvous.Bootstrap;
import io.jccl.internal.fabric.Fabric;
import io.jccl.internal.model.Tuning;
import io.jccl.internal.util.Log;
import io.jccl.spi.Credentials;
import java.util.function.Supplier;

/** A rank that has joined its job, with its control plane and its transports. */
public record Member(Settings settings, ControlPlane control, Fabric fabric) implements AutoCloseable {
    /** Each further attempt takes another fault, just as the ranks are connecting. */
    private static final int MOST_ATTEMPTS = 16;

    /** Founds a job. If that fails here, it fails on all ranks that have got as far, and nothing is left open. */
    public static Member join(Bootstrap bootstrap, int rank, int size, Credentials secret, Settings settings) {
        try {
            ControlPlane control = ControlPlaneFactory.start(bootstrap, rank, size, secret, settings.listening());
            return orLeave(control, () -> connect(control, settings));
        } catch (RuntimeException e) {
            SetupException ownProblem = settings.problem();
            throw ownProblem != null ? ownProblem : e;
        }
    }

    /** Enters a running job. Settings that differ are caught first, since afterwards they would stop the whole job. */
    public static Member enter(Invitation invitation, Settings settings) {
        if (!invitation.terms().equals(settings.terms())) {
            throw new SetupException(
                    "The job runs with " + invitation.terms() + ", but this rank with " + settings.terms() + ".");
        }
        ControlPlane control = ControlPlaneFactory.joinRunning(invitation, settings.listening(), settings.timeout());
        Member member = orLeave(control, () -> connectSurvivors(control, settings, false));
        if (member.control().rank() == 0) {
            member.close();
            throw new SetupException("All ranks of the job were lost while this one was joining it.");
        }
        return member;
    }

    /** Returns the tuning, unless it is for another layout, as after a split or a loss. */
    public Tuning tuning() {
        return settings.tuning().fits(fabric.layout()) ? settings.tuning() : Tuning.NONE;
    }

    /** Leaves the job, as all its ranks then do, if a tuning file was given that is for another layout. */
    public Member requireFittingTuning() {
        if (!tuning().equals(settings.tuning())) {
            close();
            throw new SetupException(
                    "JCCL_TUNING_FILE is for %s, but this job has %s. Run jccl tune on this layout or unset it."
                            .formatted(settings.tuning().layout(), fabric.layout()));
        }
        return this;
    }

    public String invitation() {
        return control.invitation(settings.terms()).encode();
    }

    /** Returns this rank in the job's next roster, or leaves the job. Either way this member is spent. */
    public Member regroup(boolean admitting) {
        return orLeave(control, () -> {
            ControlPlane next;
            // The links stay until all have left their calls, so that nobody takes their closing for a death.
            try (fabric) {
                next = control.changeMembership(admitting, settings.timeout());
            }
            return connectSurvivors(next, settings, admitting);
        });
    }

    /** Says goodbye before it closes the links, so that no peer takes their closing for a death. */
    @Override
    public void close() {
        try (fabric) {
            control.close();
        }
    }

    /** Newcomers leave when the job cannot be set up with them, so those who admitted them try once more. */
    private static Member connectSurvivors(ControlPlane first, Settings settings, boolean admitted) {
        ControlPlane control = first;
        boolean newcomersMayBeAtFault = admitted;
        for (int attempt = 1; ; attempt++) {
            try {
                return connect(control, settings);
            } catch (RankFailedException | CommTimeoutException e) {
                if (attempt >= MOST_ATTEMPTS) {
                    throw e;
                }
            } catch (SetupException e) {
                if (!newcomersMayBeAtFault) {
                    throw e;
                }
                newcomersMayBeAtFault = false;
                if (control.rank() == 0) {
                    Log.warn("The job goes on without its newcomers. " + e.getMessage());
                }
            }
            control = control.changeMembership(false, settings.timeout());
        }
    }

    private static Member connect(ControlPlane control, Settings settings) {
        try {
            Member member = new Member(settings, control, new FabricBuilder(control, settings).build());
            control.awaitWatches();
            return member;
        } catch (SetupException e) {
            control.fail(Failure.setup(String.valueOf(e.getMessage())));
            throw e;
        } catch (RuntimeException | Error e) {
            control.fail(Failure.ofRank(control.rank(), "Rank " + control.rank() + " failed to start: " + e));
            throw e;
        }
    }

    private static Member orLeave(ControlPlane control, Supplier<Member> attempt) {
        try {
            return attempt.get();
        } catch (RuntimeException | Error e) {
            control.close();
            throw e;
        }
    }
}
