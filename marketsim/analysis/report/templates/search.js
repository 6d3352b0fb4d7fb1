for (const figure of document.querySelectorAll(".searchable")) {
  const input = figure.querySelector("input");
  const rows = [...figure.querySelectorAll("tbody tr")];
  const plain = (text) => text.toLowerCase().replaceAll("\u2212", "-");
  const texts = rows.map((row) => plain([...row.cells].map((cell) => cell.textContent).join(" ")));
  const search = () => {
    const words = plain(input.value).split(/\s+/);
    rows.forEach((row, place) => (row.hidden = !words.every((word) => texts[place].includes(word))));
    figure.querySelector("output").value = `${rows.filter((row) => !row.hidden).length} of ${rows.length} rows`;
  };
  input.addEventListener("input", search);
  search();
}
