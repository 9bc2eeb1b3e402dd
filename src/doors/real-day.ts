/** Whether an ISO time starts with a day that there is. `Date` reads 31 February as a day in March. */
export function isRealDay(time: string): boolean {
  const day = time.slice(0, 10);
  return new Date(day).toJSON()?.startsWith(day) === true;
}
