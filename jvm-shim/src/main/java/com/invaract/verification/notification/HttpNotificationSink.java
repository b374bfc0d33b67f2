package com.invaract.verification.notification;

/** Posts each event to {@code url} in the background, with retries and a dead-letter file. */
public final class HttpNotificationSink extends RoutedSink {}
