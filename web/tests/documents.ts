/** Invented articles, added to the sample. */

export const MARKUP = '<img src=x onerror="alert(1)"><script>alert(2)</script>';

export const DOCUMENTS = [
  {
    id: "markup",
    title: `Quay news ${MARKUP}`,
    date: "2024-01-08",
    url: "javascript:alert(3)",
    text: `A sign read ${MARKUP} on the quayside. Wilma Trask, the chief executive of Gullwing Cranes, laughed.`,
  },
  {
    id: "emoji",
    title: "Launch day",
    date: "2024-02-05",
    url: "https://example.org/launch",
    text: "Fireworks 🎆🎆 lit the slipway. After the party 🎉, Edda Lorimer, the chief executive of Puffin Yards, thanked Osric Vane.",
  },
  {
    id: "missed",
    title: "A toast",
    date: "2024-02-06",
    text: "Glasses 🥂 were raised. Then 🍾 Bram Okker waved at Tilda Renn and the old boatshed.",
  },
  {
    id: "supplies",
    title: "Orders are up",
    date: "2024-03-04",
    text: "Kestrel Steel supplies plates to Puffin Yards under a new contract. Orla Textiles supplies sails to Tarn Shipping under a long contract. Dunmore Paper supplies boxes to Quillon Foods. Wendle Mills has been a vendor for Corrack Stores. Ostby Cable won an order from Fenwick Power. Halden Motors competes with Brisco Cars.",
  },
  // The sample is too plainly worded to fill the review queue.
  {
    id: "doubts",
    title: "People in brief",
    date: "2024-03-05",
    text: "Petra Voll grew up near Ghent and later kept a flat in Porto. Hugo Maltby lectured at Wexcombe College, where Ada Fenwick had a scholarship. Tom Yarrow helped to build Sedge Mining from a shed in Perth. Clara Nyberg campaigned with the Coast Party and advised Ombury Capital. Vera Lund, a Coast Party supporter, is close to Wexcombe College. Karl Sund runs the Oslo office of Alder Metals. Alder Metals boss Finn Ekker trained with Larch Timber.",
  },
];
