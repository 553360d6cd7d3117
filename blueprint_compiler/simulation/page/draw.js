"use strict";
// A fleet's `bars` hold six numbers for each bar, and its `samples` three for each event: see page.py.
const fleets = JSON.parse(document.getElementById("data").textContent);
const sections = document.querySelectorAll(".fleet");
const tip = document.getElementById("tip");
const LEFT = 84, AXIS = 20;
const PALETTE = ["#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00", "#7b6fd0", "#8c8c3a"];
const longest = Math.max(1, ...fleets.map(fleet => fleet.span));
const hasTeams = fleets.some(fleet => fleet.jobs.some(job => job[1]));
const groupOf = job => (hasTeams ? job[1] : job[2]) || "(none)";
const groups = [...new Set(fleets.flatMap(fleet => fleet.jobs.map(groupOf)))].sort();
const colours = new Map(groups.map((name, index) => [name, PALETTE[index % PALETTE.length]]));
let from = 0, to = longest, dragFrom = null;

function words(seconds) {
  const parts = [[86400, "d", 1e9], [3600, "h", 24], [60, "m", 60], [1, "s", 60]]
    .map(([size, unit, most]) => [Math.floor(seconds / size) % most, unit]).filter(([number]) => number);
  return parts.slice(0, 2).map(part => part.join("")).join(" ") || "0";
}

const xOf = (time, width) => LEFT + (time - from) / (to - from) * (width - LEFT);
const timeAt = event => from + Math.max(event.offsetX - LEFT, 0) / (event.target.clientWidth - LEFT) * (to - from);
const heightOf = fleet => Math.min(Math.max(fleet.rows * 4, 120), fleet.rows > 400 ? 580 : 260);

// Clears a canvas and draws its axis of time.
function prepare(canvas, height) {
  const width = canvas.clientWidth, pen = canvas.getContext("2d");
  canvas.style.height = `${height + AXIS}px`;
  canvas.width = width * devicePixelRatio;
  canvas.height = (height + AXIS) * devicePixelRatio;
  pen.scale(devicePixelRatio, devicePixelRatio);
  pen.font = "11px system-ui, sans-serif";
  pen.fillStyle = "#f1f3f5";
  pen.fillRect(LEFT, 0, width - LEFT, height);
  pen.fillStyle = "#52606d";
  const least = (to - from) / (width - LEFT) * 80;
  const step = [1, 10, 60, 600, 3600, 21600].find(size => size >= least) || Math.ceil(least / 86400) * 86400;
  for (let time = Math.ceil(from / step) * step; time <= to; time += step) {
    pen.fillRect(xOf(time, width), height, 1, 4);
    const label = words(time), left = Math.min(xOf(time, width) + 3, width - pen.measureText(label).width);
    pen.fillText(label, left, height + 14);
  }
  return [pen, width];
}

function drawTimeline(canvas, fleet) {
  const height = heightOf(fleet), row = height / Math.max(fleet.rows, 1), bars = fleet.bars;
  const [pen, width] = prepare(canvas, height);
  let free = 0;
  for (const [name, first] of fleet.pools) {
    if (first * row < free) continue;
    pen.fillText(name, 0, first * row + 10, LEFT - 6);
    pen.fillRect(LEFT - 4, first * row, 4, 1);
    free = first * row + 14;
  }
  for (let at = 0; at < bars.length; at += 6) {
    if (bars[at + 2] < from || bars[at + 1] > to) continue;
    const left = Math.max(xOf(bars[at + 1], width), LEFT), length = xOf(bars[at + 2], width) - left;
    const thickness = bars[at + 4] * row;
    pen.fillStyle = colours.get(groupOf(fleet.jobs[bars[at]]));
    pen.globalAlpha = bars[at + 5] ? 0.35 : 1;
    pen.fillRect(left, bars[at + 3] * row, length - (length > 4), thickness - (thickness > 3));
  }
}

function drawChart(canvas, fleet, column, most, colour) {
  const height = 64, samples = fleet.samples, [pen, width] = prepare(canvas, height);
  pen.fillText(most.toLocaleString("en"), 0, 10);
  pen.fillText("0", 0, height);
  pen.fillStyle = colour;
  pen.beginPath();
  pen.moveTo(LEFT, height);
  let y = height;
  for (let at = 0; at < samples.length && samples[at] <= to; at += 3) {
    const x = Math.max(xOf(samples[at], width), LEFT);
    pen.lineTo(x, y);
    pen.lineTo(x, y = height * (1 - samples[at + column] / most));
  }
  pen.lineTo(width, y);
  pen.lineTo(width, height);
  pen.fill();
}

function draw() {
  let longestQueue = 1;
  for (const {samples} of fleets) {
    for (let at = 2; at < samples.length; at += 3) longestQueue = Math.max(longestQueue, samples[at]);
  }
  fleets.forEach((fleet, index) => {
    const [timeline, use, queue] = sections[index].querySelectorAll("canvas");
    drawTimeline(timeline, fleet);
    drawChart(use, fleet, 1, fleet.capacity || 1, "#52606d");
    drawChart(queue, fleet, 2, longestQueue, "#b44d12");
  });
}

function describe(event, fleet) {
  const time = timeAt(event), bars = fleet.bars, samples = fleet.samples;
  if (event.target.className !== "timeline") {
    let at = 0;
    while (samples[at + 3] <= time) at += 3;
    return samples[at] <= time && `${words(time)}: ${samples[at + 1]} in use, ${samples[at + 2]} waiting`;
  }
  const row = event.offsetY / heightOf(fleet) * fleet.rows;
  for (let at = 0; at < bars.length; at += 6) {
    if (bars[at + 1] <= time && time <= bars[at + 2] && bars[at + 3] <= row && row < bars[at + 3] + bars[at + 4]) {
      const [name, ...facts] = fleet.jobs[bars[at]], ending = bars[at + 5] ? ", then preempted" : "";
      return `${name}\n${facts.filter(Boolean).join(", ")}\n${words(bars[at + 1])} to ${words(bars[at + 2])}${ending}`;
    }
  }
}

fleets.forEach((fleet, index) => {
  for (const name of groups.slice(0, 24)) {
    const key = sections[index].querySelector(".keys").appendChild(document.createElement("span"));
    Object.assign(key, {className: "key", textContent: name}).style.borderColor = colours.get(name);
  }
  for (const canvas of sections[index].querySelectorAll("canvas")) {
    canvas.onmousemove = event => {
      tip.textContent = (event.offsetX >= LEFT && describe(event, fleet)) || "";
      tip.hidden = !tip.textContent;
      tip.style.left = `${Math.min(event.clientX + 12, innerWidth - tip.offsetWidth - 20)}px`;
      tip.style.top = `${event.clientY + 12}px`;
    };
    canvas.onmouseleave = () => { tip.hidden = true; dragFrom = null; };
    canvas.onmousedown = event => { dragFrom = timeAt(event); };
    canvas.onmouseup = event => {
      const now = timeAt(event);
      if (dragFrom !== null && Math.abs(now - dragFrom) > Math.max((to - from) / 200, 1)) {
        [from, to] = [Math.min(dragFrom, now), Math.max(dragFrom, now)];
        draw();
      }
      dragFrom = null;
    };
    canvas.ondblclick = () => { [from, to] = [0, longest]; draw(); };
  }
});
addEventListener("resize", draw);
draw();
