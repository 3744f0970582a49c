package io.jccl.system;

import static org.assertj.core.api.Assertions.assertThat;

import com.sun.jdi.Bootstrap;
import com.sun.jdi.VirtualMachine;
import com.sun.jdi.connect.Connector;
import com.sun.jdi.connect.ListeningConnector;
import com.sun.jdi.event.BreakpointEvent;
import com.sun.jdi.event.ClassPrepareEvent;
import com.sun.jdi.event.Event;
import com.sun.jdi.event.EventSet;
import com.sun.jdi.event.StepEvent;
import com.sun.jdi.event.VMDeathEvent;
import com.sun.jdi.request.ClassPrepareRequest;
import com.sun.jdi.request.EventRequest;
import com.sun.jdi.request.EventRequestManager;
import com.sun.jdi.request.StepRequest;
import io.jccl.system.programs.CountedCalls;
import io.jccl.system.support.ProcessRanks;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;

/**
 * Guards the speed of short calls without a clock. A debugger counts the bytecodes of JCCL's own classes that one
 * repeated call executes. The limits are about a tenth above the counts, so raise one only for a reason.
 */
class WorkOfACallTest {
    private static final int TIMEOUT_MILLIS = 120_000;

    @Test
    void aRepeatedCallOfEightBytesStaysWithinItsBytecodes() throws Exception {
        List<Integer> bytecodes = countBetweenMarks();

        assertThat(bytecodes).hasSize(3).allMatch(count -> count > 300);
        assertThat(bytecodes.get(0)).as("all-reduce of a segment").isLessThan(2550);
        assertThat(bytecodes.get(1)).as("all-reduce of an array").isLessThan(2250);
        assertThat(bytecodes.get(2)).as("receiving a broadcast").isLessThan(1650);
    }

    private static List<Integer> countBetweenMarks() throws Exception {
        ListeningConnector connector = Bootstrap.virtualMachineManager().listeningConnectors().stream()
                .filter(each -> each.name().equals("com.sun.jdi.SocketListen"))
                .findFirst()
                .orElseThrow();
        Map<String, Connector.Argument> arguments = connector.defaultArguments();
        arguments.get("localAddress").setValue("127.0.0.1");
        arguments.get("port").setValue("0");
        arguments.get("timeout").setValue(Integer.toString(TIMEOUT_MILLIS));
        String address = connector.startListening(arguments);
        List<String> command = ProcessRanks.quickCommand(CountedCalls.class);
        command.add(1, "-agentlib:jdwp=transport=dt_socket,address=127.0.0.1" + address.replaceAll(".*:", ":"));
        try (ProcessRanks job = ProcessRanks.start(1, Map.of(), command)) {
            List<Integer> counts = count(connector.accept(arguments));
            job.awaitSuccess();
            return counts;
        } finally {
            connector.stopListening(arguments);
        }
    }

    private static List<Integer> count(VirtualMachine machine) throws InterruptedException {
        EventRequestManager requests = machine.eventRequestManager();
        ClassPrepareRequest loading = requests.createClassPrepareRequest();
        loading.addClassFilter(CountedCalls.class.getName());
        loading.enable();
        List<Integer> counts = new ArrayList<>();
        while (true) {
            EventSet events = machine.eventQueue().remove(TIMEOUT_MILLIS);
            assertThat(events).as("the next event").isNotNull();
            for (Event event : events) {
                switch (event) {
                    case ClassPrepareEvent loaded ->
                        requests.createBreakpointRequest(loaded.referenceType()
                                        .methodsByName("mark")
                                        .getFirst()
                                        .location())
                                .enable();
                    case BreakpointEvent mark
                    when requests.stepRequests().isEmpty() -> {
                        counts.add(0);
                        stepThrough(requests, mark);
                    }
                    case BreakpointEvent _ -> requests.deleteEventRequests(List.copyOf(requests.stepRequests()));
                    case StepEvent _ -> counts.add(counts.removeLast() + 1);
                    case VMDeathEvent _ -> {
                        return counts;
                    }
                    default -> {}
                }
            }
            events.resume();
        }
    }

    private static void stepThrough(EventRequestManager requests, BreakpointEvent mark) {
        StepRequest steps = requests.createStepRequest(mark.thread(), StepRequest.STEP_MIN, StepRequest.STEP_INTO);
        steps.addClassFilter("io.jccl.*");
        steps.setSuspendPolicy(EventRequest.SUSPEND_NONE);
        steps.enable();
    }
}
