package com.invaract.verification.notification;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.invaract.verification.bridge.Gate;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.Socket;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

@Timeout(60)
class HttpSinkTest {
  @TempDir Path folder;

  private Gate gate(String url, String more) {
    return gate(url, more, 50_000);
  }

  private Gate gate(String url, String more, int flushMs) {
    return Jobs.gate(
        Jobs.flushingIn(flushMs),
        """
        sink.class=HttpNotificationSink
        sink.property.url=%s
        sink.property.retry.initialBackoffMs=1
        sink.property.deadLetter.path=%s
        %s
        """
            .formatted(url, folder.resolve("new/dead.jsonl"), more),
        null);
  }

  private List<String> deadLetters() throws IOException {
    return Jobs.lines(folder.resolve("new/dead.jsonl"));
  }

  private static String deliver(Gate gate, List<String> events) {
    return Jobs.logOf(
        () -> {
          try (Publisher publisher = Publisher.open(gate, Jobs::write)) {
            publisher.publish(events);
          }
        });
  }

  @Test
  void eventsArriveInOrderWithTheirHeaders() throws IOException {
    try (Server server = new Server("204")) {
      Gate gate =
          gate(server.url().replace("//", "//me:p%40ss@"), "sink.property.header.X-Team=sales");
      List<String> events = Jobs.refusals(gate, 5);

      assertThat(deliver(gate, events)).isEmpty();

      assertThat(server.bodies).isEqualTo(events);
      assertThat(server.headers.get(0).getFirst("X-Team")).isEqualTo("sales");
      assertThat(server.headers.get(0).getFirst("Authorization")).isEqualTo("Basic bWU6cEBzcw==");
      assertThat(server.headers.get(0).getFirst("Content-Type")).isEqualTo("application/json");
      assertThat(deadLetters()).isEmpty();
    }
  }

  @ParameterizedTest
  @CsvSource({
    "408;200, 2, false",
    "429 0;500;200, 3, false",
    "hang up;200, 2, false",
    "503, 3, true",
    "429 86400, 1, true",
    "400, 1, true",
    "401, 1, true",
    "307, 1, true"
  })
  void onlyAFailureThatMayPassIsRetried(String answers, int attempts, boolean isDead)
      throws IOException {
    try (Server server = new Server(answers.split(";", -1))) {
      Gate gate = gate(server.url(), "sink.property.header.X-Key=hunter2");
      List<String> events = Jobs.refusals(gate, 1);

      String log = deliver(gate, events);

      assertThat(server.bodies).hasSize(attempts).containsOnly(events.get(0));
      assertThat(deadLetters()).isEqualTo(isDead ? events : List.of());
      assertThat(log.contains("could not deliver to `sink` (HTTP")).isEqualTo(isDead);
      assertThat(log).doesNotContain("hunter2");
    }
  }

  @Test
  void noRetryComesBeforeTheServerWantsIt() throws Exception {
    try (Server server = new Server("429 200", "200")) {
      Gate gate = gate(server.url(), "", 1_000);
      List<String> events = Jobs.refusals(gate, 2);

      try (Publisher publisher = Publisher.open(gate, Jobs::write)) {
        publisher.publish(events);
        server.requests.acquire();
      }

      assertThat(server.bodies).hasSize(1);
      assertThat(deadLetters()).isEqualTo(events);
    }
  }

  @Test
  void aStalledRequestTimesOut() throws IOException {
    try (Server server = new Server(Server.STALL)) {
      Gate gate = gate(server.url(), "sink.property.timeoutMs=50");
      List<String> events = Jobs.refusals(gate, 1);

      assertThat(deliver(gate, events)).contains("TimeoutException on attempt 3");
      assertThat(deadLetters()).isEqualTo(events);
    }
  }

  @Test
  void withNoServerEachEventIsDeadLetteredAndTheOutageIsLoggedOnce() throws IOException {
    // The port is held, so that nothing else can be listening on it.
    try (Socket held = new Socket()) {
      held.bind(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0));
      Gate gate = gate("http://127.0.0.1:" + held.getLocalPort(), "");
      List<String> events = Jobs.refusals(gate, 3);

      assertThat(deliver(gate, events)).containsOnlyOnce("ConnectException on attempt 3");
      assertThat(deadLetters()).isEqualTo(events);
    }
  }

  @Test
  void aUsersCodeCanConfigureTheBuiltInSinks() throws IOException {
    try (Server server = new Server("200")) {
      String event = Jobs.refusal(gate(server.url(), ""));
      Path file = folder.resolve("events.jsonl");
      HttpNotificationSink http = new HttpNotificationSink();
      FanOutNotificationSink fanOut = new FanOutNotificationSink();
      FileNotificationSink plain = new FileNotificationSink();
      http.configure(Map.of("url", server.url()));
      plain.configure(Map.of("path", "file:" + file));
      fanOut.configure(
          Map.of(
              "sinks",
              "a",
              "a.class",
              Jobs.PACKAGE + "FileNotificationSink",
              "a.property.path",
              file.toString()));

      http.publish(NotificationEvent.fromJson(event));
      plain.publish(NotificationEvent.fromJson(event));
      fanOut.publish(NotificationEvent.fromJson(event));
      http.flush();
      fanOut.flush();

      assertThat(server.bodies).containsExactly(event);
      assertThat(Jobs.lines(file)).containsExactly(event, event);
      assertThatThrownBy(() -> http.configure(Map.of("ulr", server.url())))
          .hasMessageContainingAll("[INVALID_CONTRACT]", "Did you mean `sink.property.url`?");
    }
  }
}
