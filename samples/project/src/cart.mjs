export function total(items) {
  return items.reduce((cents, { price, quantity }) => cents + price * quantity, 0);
}
