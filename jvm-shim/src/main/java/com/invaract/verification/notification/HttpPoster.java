package com.invaract.verification.notification;

import com.invaract.verification.bridge.Core;
import com.invaract.verification.bridge.Message;
import com.invaract.verification.notification.Routes.BadSink;
import java.io.IOException;
import java.io.InputStream;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.time.Duration;
import java.util.Map;

/** Posts one event at a time. No failure quotes the URL, whose path may be a secret. */
final class HttpPoster implements NotificationSink {
  private final HttpRequest.Builder template;
  private final Map<?, ?> policy;

  HttpPoster(Message route) throws BadSink {
    policy = route.object("retry").fields();
    String part = "the `url`";
    try {
      template = HttpRequest.newBuilder(URI.create(route.text("url")));
      template.timeout(Duration.ofMillis(route.number("timeoutMs")));
      for (var header : route.textsByName("headers").entrySet()) {
        part = "the header " + header.getKey();
        template.header(header.getKey(), header.getValue());
      }
    } catch (IllegalArgumentException e) {
      throw new BadSink(
          "Java's HTTP client does not accept " + part + " of `" + route.text("name") + "`",
          "Correct it in the `notifyConfig` file. A host's name cannot hold `_`.");
    }
  }

  /** Posts until the core says that the event is delivered, or that it is time to give up. */
  @Override
  public void publish(NotificationEvent event) throws Undelivered, InterruptedException {
    HttpRequest request =
        template.copy().POST(HttpRequest.BodyPublishers.ofString(event.toJson())).build();
    for (int attempt = 1; ; attempt++) {
      Map<String, ?> tried = Map.of("policy", policy, "attempt", attempt, "reply", post(request));
      Message step = Core.bundled().ask("posted", tried);
      if (step.has("giveUp")) {
        throw new Undelivered(step.text("giveUp"));
      }
      if (!step.has("waitMs")) {
        return;
      }
      Thread.sleep(step.number("waitMs"));
    }
  }

  /** The body is left unread, because the timeout does not cover it. */
  private static Map<String, ?> post(HttpRequest request) throws InterruptedException {
    try {
      HttpResponse<InputStream> response =
          Shared.CLIENT.send(request, HttpResponse.BodyHandlers.ofInputStream());
      response.body().close();
      String retryAfter = response.headers().firstValue("Retry-After").orElse("");
      return Map.of("status", response.statusCode(), "retryAfter", retryAfter);
    } catch (IOException e) {
      return Map.of("error", e.getClass().getName());
    }
  }

  /** Made by the first delivery, off the job's thread, and shared as Java 11 cannot close one. */
  private static final class Shared {
    static final HttpClient CLIENT =
        HttpClient.newBuilder().version(HttpClient.Version.HTTP_1_1).build();
  }
}
