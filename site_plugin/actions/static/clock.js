// Dates and times for requests.
let latestTimestamp = 0;

// Returns the current date and time in `zone`, or in the device's zone if `zone` is empty or unknown.
export function getLocalTime(zone) {
  try {
    // Swedish formats a date as ISO 8601 does.
    const format = new Intl.DateTimeFormat("sv", { timeZone: zone || undefined, dateStyle: "short", timeStyle: "short" });
    const [date, time] = format.format(new Date()).split(" ");
    return { date, time };
  } catch (error) {
    if (!zone) throw error;
    return getLocalTime("");
  }
}

// Returns the time with the device's offset. Each result is later than the last, since requests apply in this order.
export function createTimestamp() {
  latestTimestamp = Math.max(Date.now(), latestTimestamp + 1);
  const offsetMs = -new Date(latestTimestamp).getTimezoneOffset() * 60_000;
  const offset = (offsetMs < 0 ? "-" : "+") + new Date(Math.abs(offsetMs)).toISOString().slice(11, 16);
  return new Date(latestTimestamp + offsetMs).toISOString().replace("Z", offset);
}
