package com.invaract.verification.bridge;

import java.io.IOException;
import java.io.InputStream;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.util.Base64;
import java.util.Map;

/**
 * Fetches from a registry or a service of locations. It follows no redirect, which would take the
 * token elsewhere.
 */
final class HttpGet {
  /** Shared, as Java 11 cannot close one. */
  private static final HttpClient CLIENT =
      HttpClient.newBuilder().version(HttpClient.Version.HTTP_1_1).build();

  private HttpGet() {}

  /** Returns what to tell the core. No failure quotes the URL. */
  static Map<String, ?> of(String url, Map<String, String> headers, int limit) {
    try {
      HttpRequest.Builder request = HttpRequest.newBuilder(URI.create(url));
      headers.forEach(request::header);
      HttpResponse<InputStream> response =
          CLIENT.send(request.build(), HttpResponse.BodyHandlers.ofInputStream());
      try (InputStream body = response.body()) {
        return response.statusCode() == 200
            ? Map.of("base64", Base64.getEncoder().encodeToString(body.readNBytes(limit)))
            : Map.of("status", response.statusCode());
      }
    } catch (IOException | IllegalArgumentException e) {
      return Map.of("error", e.getClass().getSimpleName());
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      return Map.of("error", "interrupted");
    }
  }
}
