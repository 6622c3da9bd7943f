# The server's messages. The Thai is model-translated.
#
# A key is a message as the package words it. Its value is the Thai, or `en` and `th` where the
# page needs other English.
#
# {n} is a number and {s} a plural's ending. {file} is a path, of which the end is shown. {part} is
# another message. {list} is text of any length, and any other slot is short text. A digit tells
# two slots of one kind apart.

# Changes
"Added {n} photo{s}": "เพิ่ม {n} ภาพ"
"Added {n} photo{s}, with {n2} new style{s2}": "เพิ่ม {n} ภาพ พร้อมรูปแบบใหม่ {n2} รูปแบบ"
"{part}; updated the path or metadata of {n}":
  en: "{part}; updated the record of {n}"
  th: "{part} และปรับปรุงระเบียน {n} ภาพ"
"Registered '{style}' from {n} photo{s}": "ลงทะเบียน '{style}' จาก {n} ภาพ"
"Removed {n} photo{s}": "นำออก {n} ภาพ"
"Removed {n} photo{s}, which ends {list}": "นำออก {n} ภาพ ทำให้ไม่มี {list} อีก"
"{part}, and passed the style on to the copy that stays": "{part} และส่งต่อรูปแบบให้สำเนาที่เก็บไว้"
"Relabelled {n} photo{s} as '{style}'": "เปลี่ยนรูปแบบของ {n} ภาพเป็น '{style}'"
"Relabelled {n} photo{s} as the new style '{style}'": "เปลี่ยนรูปแบบของ {n} ภาพเป็นรูปแบบใหม่ '{style}'"
"Relabelled {n} photo{s} as '{style}', which merges {list} into it": "เปลี่ยนรูปแบบของ {n} ภาพเป็น '{style}' โดยรวม {list} เข้าด้วยกัน"
"Relabelled {n} photo{s} as the new style '{style}', which merges {list} into it": "เปลี่ยนรูปแบบของ {n} ภาพเป็นรูปแบบใหม่ '{style}' โดยรวม {list} เข้าด้วยกัน"
"Took the style off {n} photo{s}": "ลบรูปแบบออกจาก {n} ภาพ"
"Renamed '{old}' to '{new}'": "เปลี่ยนชื่อ '{old}' เป็น '{new}'"
"Kept things as they are in a review": "ตรวจทานแล้วและคงไว้ตามเดิม"
"Opened a question again": "เปิดคำถามอีกครั้ง"
"Rebuilt with {method} on '{file}'": "เรียนรู้ใหม่ทั้งหมดด้วย {method} บน '{file}'"
"Published {n} photo{s}": "เผยแพร่ {n} ภาพ"
"Published {n} photo{s}, where {list}": "เผยแพร่ {n} ภาพ ตามเงื่อนไข {list}"
"Published nothing": "ยกเลิกการเผยแพร่ทั้งหมด"
"Withdrew {n} photo{s}": "ถอนการเผยแพร่ {n} ภาพ"
"Showed visitors {n} column{s}": "แสดง {n} คอลัมน์แก่ผู้เข้าชม"
"Purged removed photos, old models and earlier history": "ลบภาพที่นำออกแล้ว โมเดลเก่า และประวัติก่อนหน้าอย่างถาวร"
"Began to purge, but has not finished; purge again": "เริ่มลบถาวรแล้ว แต่ยังไม่เสร็จ"
"Followed the catalogue: added {n} photo{s}, changed {n2} and removed {n3}": "ปรับตามบัญชีรายการ: เพิ่ม {n} ภาพ แก้ไข {n2} ภาพ และนำออก {n3} ภาพ"
"Undid: {part}": "เลิกทำ: {part}"

# Receipts and reports
"New styles: {list}.": "รูปแบบใหม่: {list}"
"Already there: {list}.": "มีอยู่แล้ว: {list}"
"Folders taken as sites, each one monument: {list}. If they are no monuments, add the photos again with `--folders style`.":
  en: "Folders taken as sites, each one monument: {list}. If they are no monuments, undo this and choose another meaning for the subfolders."
  th: "โฟลเดอร์ที่ถือเป็นแหล่ง แหล่งละหนึ่งโบราณสถาน: {list} หากไม่ใช่โบราณสถาน ให้เลิกทำแล้วเลือกความหมายของโฟลเดอร์ย่อยใหม่"
"Folders taken as sites include {list}. If they are no monuments, add the photos again with `--folders style`.":
  en: "Folders taken as sites include {list}. If they are no monuments, select their photos and clear the site."
  th: "โฟลเดอร์ที่ถือเป็นแหล่ง เช่น {list} หากไม่ใช่โบราณสถาน ให้เลือกภาพเหล่านั้นแล้วล้างแหล่ง"
"Merged {n} double{s}: the same picture in files that differ.": "รวมภาพซ้ำ {n} ภาพ ซึ่งเป็นภาพเดียวกันในไฟล์ที่ต่างกัน"
"Without a style: {n} photo{s}. Styles come from the subfolders of the folder you name, or from a catalogue; `heritage relabel` gives one later.":
  en: "Without a style: {n} photo{s}. The Survey page helps to label them."
  th: "ยังไม่มีรูปแบบ {n} ภาพ หน้าสำรวจจะช่วยกำหนดรูปแบบให้"
"Indexed {n} photo{s} without training: {method} trains only on new styles. `heritage rebuild` trains on everything.":
  en: "Indexed {n} photo{s} without training, because this collection trains only on new styles."
  th: "จัดทำดัชนี {n} ภาพโดยไม่ฝึกโมเดล เพราะคลังนี้ฝึกเฉพาะรูปแบบใหม่"
"Answers follow this change, but the network keeps what it learned from {n} photo{s} of these. `heritage rebuild` retrains it.":
  en: "Answers follow this change, but the network keeps what it learned from {n} photo{s} of these."
  th: "คำตอบจะเป็นไปตามการเปลี่ยนแปลงนี้ แต่โครงข่ายยังคงสิ่งที่เรียนรู้จาก {n} ภาพในจำนวนนี้"
"No longer listed in {file}, and so no longer published by it: {n} photo{s}.": "ไม่อยู่ใน {file} แล้ว จึงไม่เผยแพร่ตามบัญชีนั้นอีก: {n} ภาพ"
"Leave-one-out on the collection's {part}: each is judged as if it and its near copies had never been added, and is not scored if that leaves its style empty.": "วัดแบบเว้นทีละภาพจาก{part}: แต่ละภาพถูกตัดสินเสมือนไม่เคยเพิ่มภาพนั้นและภาพที่เกือบซ้ำกัน และไม่นับคะแนนหากทำให้รูปแบบนั้นไม่เหลือภาพ"
"Leave-one-out on the collection's {part}: each is judged as if it, its site and its near copies had never been added, and is not scored if that leaves its style empty.": "วัดแบบเว้นทีละภาพจาก{part}: แต่ละภาพถูกตัดสินเสมือนไม่เคยเพิ่มภาพนั้น แหล่งของภาพ และภาพที่เกือบซ้ำกัน และไม่นับคะแนนหากทำให้รูปแบบนั้นไม่เหลือภาพ"
"photos": "ภาพในคลัง"
"photos kept out of the network's training": "ภาพที่ไม่ได้ใช้ฝึกโครงข่าย"
"{part} (a sample of {n} of {n2})": "{part} (สุ่ม {n} จาก {n2})"
"The tables include {n} photo{s} without a site.": "ตารางรวมภาพที่ไม่มีแหล่ง {n} ภาพ"
"Recall@K and mAP are scored among labelled photos.": "Recall@K และ mAP วัดจากภาพที่มีรูปแบบ"
"Recall@K and mAP are scored among labelled photos, without the {n} unlabelled photo{s}.": "Recall@K และ mAP วัดจากภาพที่มีรูปแบบ โดยไม่รวมภาพที่ยังไม่มีรูปแบบ {n} ภาพ"
"To measure new monuments, say which monument each photo shows: add the photos from STYLE/MONUMENT folders, or from a catalogue with a `site` column.":
  en: "To measure new monuments, say which monument each photo shows: select its photos, and set their site."
  th: "หากต้องการวัดผลกับโบราณสถานใหม่ ให้ระบุว่าแต่ละภาพเป็นโบราณสถานใด โดยเลือกภาพแล้วกำหนดแหล่ง"
"To measure new monuments, add photos of at least two monuments of a style.": "หากต้องการวัดผลกับโบราณสถานใหม่ ให้เพิ่มภาพโบราณสถานอย่างน้อยสองแห่งต่อรูปแบบ"
"The keywords of {n} photo{s} give several styles, or another than the photo has, and are not followed: {list}. `heritage relabel` changes a style.":
  en: "The keywords of {n} photo{s} give several styles, or another than the photo has, and are not followed."
  th: "คำสำคัญของ {n} ภาพระบุหลายรูปแบบ หรือต่างจากรูปแบบที่ภาพมีอยู่ จึงไม่ได้นำมาใช้"
"Some text in {n} photo{s} is left out, because its encoding cannot be told: {list}. Save their metadata again in a photo manager, as XMP.":
  en: "Some text in {n} photo{s} is left out, because its encoding cannot be told. Save their metadata again in a photo manager, as XMP."
  th: "ข้อความบางส่วนใน {n} ภาพถูกข้ามไป เพราะระบุการเข้ารหัสอักขระไม่ได้ โปรดบันทึกข้อมูลกำกับภาพอีกครั้งเป็น XMP ด้วยโปรแกรมจัดการภาพ"
"An earlier {name} lists other photos, so this is kept beside it, and its records stay.": "{name} ที่เคยส่งมาระบุภาพชุดอื่น จึงเก็บบัญชีนี้แยกไว้ และระเบียนของบัญชีเดิมยังคงอยู่"
"Kept hidden, although one record matches, because another does not: {file} (see {list}).":
  en: "Kept hidden, although one record matches, because another does not: {file}."
  th: "ยังคงซ่อนไว้ เพราะมีระเบียนหนึ่งตรงตามกฎแต่อีกระเบียนไม่ตรง: {file}"

# Why a file was not used
"This photo cannot be used: {part}.": "ใช้ภาพนี้ไม่ได้: {part}"
"Nothing was done, because of these files:": "ไม่ได้ทำสิ่งใด เนื่องจากไฟล์เหล่านี้:"
"and {n} more": "และอีก {n} ไฟล์"
"There are no photos there. Check the path.": {en: "There are no photos there.", th: "ไม่พบภาพ"}
"in a folder of deleted files or previews": "อยู่ในโฟลเดอร์ของไฟล์ที่ลบแล้วหรือภาพตัวอย่าง"
"not a photo in a supported format": "ไม่ใช่ภาพในชนิดไฟล์ที่รองรับ"
"the file is empty": "ไฟล์ว่างเปล่า"
"the file has no page {n}": "ไฟล์ไม่มีหน้า {n}"
"a truncated, damaged or unsupported {kind} file ({detail})":
  en: "a truncated, damaged or unsupported {kind} file"
  th: "ไฟล์ {kind} ไม่ครบ เสียหาย หรือไม่รองรับ"
"a truncated, damaged or locked PDF file": "ไฟล์ PDF ไม่ครบ เสียหาย หรือถูกล็อก"
"there is not enough free memory to decode it": "หน่วยความจำไม่พอสำหรับอ่านภาพ"
"it is past the limit of {n} pages; split the file": "เกินขีดจำกัด {n} หน้า โปรดแบ่งไฟล์"
"{n} x {n2} pixels is past the limit of {n3} megapixels or {n4} pixels a side; save a smaller copy": "{n} x {n2} พิกเซล เกินขีดจำกัด {n3} เมกะพิกเซลหรือด้านละ {n4} พิกเซล โปรดบันทึกสำเนาที่เล็กลง"
"the same file as {file}": "เป็นไฟล์เดียวกับ {file}"
"the RAW file of {name}, which is used instead": "เป็นไฟล์ RAW ของ {name} ซึ่งใช้แทนแล้ว"
"it was removed from the collection; add this file by its own name to bring it back":
  en: "it was removed from the collection; choose this file without its folder to bring it back"
  th: "ภาพนี้ถูกนำออกจากคลังแล้ว หากต้องการคืน ให้เลือกไฟล์นี้โดยไม่เลือกทั้งโฟลเดอร์"
"listed as '{new}', but the same photo is in the collection as '{old}' ({file}); `heritage relabel` moves it":
  en: "listed as '{new}', but the collection has the same photo as '{old}'; open it there to change its style"
  th: "ระบุเป็น '{new}' แต่ภาพเดียวกันอยู่ในคลังเป็น '{old}' แล้ว เปิดภาพนั้นเพื่อเปลี่ยนรูปแบบ"
"the same photo is listed under different styles: {list}; keep one":
  en: "the same photo is listed under different styles; keep one"
  th: "ภาพเดียวกันอยู่ในหลายรูปแบบ โปรดเก็บไว้เพียงรูปแบบเดียว"
"the box is under two pixels wide or high; choose a larger one": "กรอบเล็กกว่าสองพิกเซล โปรดเลือกกรอบที่ใหญ่ขึ้น"

# Catalogues
"Cannot use '{file}' as a catalogue: {part}": "ใช้ '{file}' เป็นบัญชีรายการไม่ได้: {part}"
"row {n}: {part}": "แถว {n}: {part}"
"it is not among the files that were chosen": "ไม่อยู่ในไฟล์ที่เลือก"
"no such file, starting from {folder}; correct the path":
  en: "it is not among the files that were chosen"
  th: "ไม่อยู่ในไฟล์ที่เลือก"
"a web address, not a local file, and nothing is downloaded; {list}":
  en: "a web address, whose file is not among those that were chosen"
  th: "เป็นที่อยู่เว็บ และไม่พบไฟล์นั้นในไฟล์ที่เลือก"
"no row of the catalogue names it": "ไม่มีแถวใดในบัญชีรายการระบุถึงไฟล์นี้"
"already listed in row {n}, whose details are used": "มีอยู่แล้วในแถว {n} จึงใช้ข้อมูลของแถวนั้น"
"the cell under '{name}' is empty": "ช่องใต้ '{name}' ว่างอยู่"
"it has more cells than the header; quote cells that hold the delimiter": "มีช่องมากกว่าหัวตาราง โปรดใส่อัญประกาศให้ช่องที่มีตัวคั่น"
"{n} files have this name, such as {file} and {file2}; give the path with its folder": "มี {n} ไฟล์ใช้ชื่อนี้ เช่น {file} และ {file2} โปรดระบุโฟลเดอร์ด้วย"
"it has no header. Put a row with column names, such as path,style, first.": "ไม่มีหัวตาราง โปรดใส่ชื่อคอลัมน์ เช่น path,style ไว้ในแถวแรก"
"it is empty. It needs a header, such as path,style, and a row a photo.": "ไฟล์ว่างเปล่า ต้องมีหัวตาราง เช่น path,style และหนึ่งแถวต่อหนึ่งภาพ"
"choose one of its sheets with --sheet: {list}.": {en: "choose one of its sheets.", th: "โปรดเลือกแผ่นงาน"}
"several columns could hold the photos' paths: {list}. Choose one with {option}.":
  en: "several columns could name the files: {list}. Choose one."
  th: "มีหลายคอลัมน์ที่อาจเป็นชื่อไฟล์: {list} โปรดเลือกหนึ่งคอลัมน์"
"several columns could hold the photos' styles: {list}. Choose one with {option}.":
  en: "several columns could hold the styles: {list}. Choose one, or none."
  th: "มีหลายคอลัมน์ที่อาจเป็นรูปแบบ: {list} โปรดเลือกหนึ่งคอลัมน์หรือไม่ใช้เลย"
"no column has a usual name for the photos' paths: {list}. Choose one with {option}.":
  en: "it is not clear which column names the files. Choose one."
  th: "ไม่แน่ชัดว่าคอลัมน์ใดเป็นชื่อไฟล์ โปรดเลือกหนึ่งคอลัมน์"
"no column has a usual name for the photos' styles: {list}. Choose one with {option}.":
  en: "it is not clear which column holds the styles. Choose one, or none."
  th: "ไม่แน่ชัดว่าคอลัมน์ใดเป็นรูปแบบ โปรดเลือกหนึ่งคอลัมน์หรือไม่ใช้เลย"
"it is not UTF-8, and its letters do not show for certain which encoding it has. Save it as CSV UTF-8, or name the right one with --encoding: {list}.":
  en: "it is not UTF-8, and its letters do not show for certain which encoding it has. Choose its letters, or save it as CSV UTF-8."
  th: "ไฟล์นี้ไม่ใช่ UTF-8 และระบุการเข้ารหัสอักขระให้แน่ชัดไม่ได้ โปรดเลือกรหัสอักขระ หรือบันทึกเป็น CSV UTF-8"
"it cannot be read as {name} text ({list}). Name its encoding with --encoding, such as utf-8, utf-16, cp1252, mac-roman or cp874.":
  en: "it cannot be read as {name} text. Choose other letters, or save it as CSV UTF-8."
  th: "อ่านเป็นข้อความ {name} ไม่ได้ โปรดเลือกรหัสอักขระอื่น หรือบันทึกเป็น CSV UTF-8"
"Save it as xlsx or CSV UTF-8.": "โปรดบันทึกเป็น xlsx หรือ CSV UTF-8"
"{name}: No style is learned from {n} row{s}: {list}. The cells are kept as '{column}'; give each one certain style.": "{name}: ไม่ได้เรียนรู้รูปแบบจาก {n} แถว: {list} ข้อความเดิมเก็บไว้ใน '{column}' โปรดระบุรูปแบบที่แน่นอนแถวละหนึ่งรูปแบบ"
"{name}: The column '{column}' names files too. To add them, give it as --path-column.":
  en: "{name}: The column '{column}' names files too. To add them, choose it as the column of files."
  th: "{name}: คอลัมน์ '{column}' มีชื่อไฟล์เช่นกัน หากต้องการเพิ่ม ให้เลือกเป็นคอลัมน์ชื่อไฟล์"
"{name}: Formulas without a result read as blank: {list}; {list2}.":
  en: "{name}: Formulas without a result read as blank: {list}. Open the file in a spreadsheet program and save it again."
  th: "{name}: สูตรที่ไม่มีผลลัพธ์ถูกอ่านเป็นช่องว่าง: {list} โปรดเปิดไฟล์ในโปรแกรมตารางแล้วบันทึกใหม่"
"{name}: An Omeka S export of items names only the first file of each, so it leaves out {list} more. Export Media too, and give both exports to `heritage add`.":
  en: "{name}: An Omeka S export of items names only the first file of each, so it leaves out {list} more. Export Media too, and choose both exports."
  th: "{name}: ไฟล์ส่งออก items ของ Omeka S ระบุเพียงไฟล์แรกของแต่ละรายการ จึงขาดไปอีก {list} โปรดส่งออก Media ด้วยแล้วเลือกทั้งสองไฟล์"

# IIIF
"Give the http or https address of a IIIF manifest or collection.": "โปรดใส่ที่อยู่ http หรือ https ของ manifest หรือ collection แบบ IIIF"
"That address holds a user name or password, and signing in is not supported. Give an address that is open to all.": "ที่อยู่นี้มีชื่อผู้ใช้หรือรหัสผ่าน ซึ่งไม่รองรับ โปรดใช้ที่อยู่ที่เปิดให้ทุกคน"
"Cannot read http{list}: {part}.": {en: "That address cannot be read: {part}.", th: "อ่านที่อยู่นี้ไม่ได้: {part}"}
"it is a web page; look there for the link to its IIIF manifest": "เป็นหน้าเว็บ โปรดหาลิงก์ IIIF manifest ในหน้านั้น"
"it is JSON, but no IIIF manifest or collection": "เป็น JSON แต่ไม่ใช่ manifest หรือ collection แบบ IIIF"
"it is not a valid address": "ที่อยู่ไม่ถูกต้อง"
"the server answered {status}": "เซิร์ฟเวอร์ตอบว่า {status}"
"the server was silent for {n} s": "เซิร์ฟเวอร์ไม่ตอบใน {n} วินาที"
"no connection was made ({cause})": {en: "no connection was made", th: "เชื่อมต่อไม่ได้"}
"no host {name} was found; check the address and the network": "ไม่พบโฮสต์ {name} โปรดตรวจที่อยู่และเครือข่าย"
"{part}, in {n} tries; run the command again later": {en: "{part}, in {n} tries; try again later", th: "{part} หลังลอง {n} ครั้ง โปรดลองใหม่ภายหลัง"}
"it arrives too slowly; raise --timeout": {en: "it arrives too slowly", th: "ข้อมูลมาช้าเกินไป"}
"the manifest has no canvas": "manifest นี้ไม่มีภาพ"
"canvas {n} has no image": "canvas ที่ {n} ไม่มีภาพ"
"http{list} has more than the {n} photo{s} of --limit.":
  en: "The address has more than the {n} photo{s} asked for."
  th: "ที่อยู่นี้มีภาพมากกว่า {n} ภาพที่ขอไว้"
"No field of {address} has a usual name for the style, so its photos have none. Choose one with --style-column: {list}.":
  en: "No field has a usual name for the style, so the photos have none unless you choose a field."
  th: "ไม่มีเขตข้อมูลใดใช้ชื่อที่หมายถึงรูปแบบ ภาพจึงไม่มีรูปแบบ เว้นแต่จะเลือกเขตข้อมูลเอง"
"Reading IIIF documents": "กำลังอ่านเอกสาร IIIF"
"Fetching photos": "กำลังดาวน์โหลดภาพ"

# Work in progress
"Registering {style}": "กำลังลงทะเบียน {style}"
"Adding to {style}": "กำลังเพิ่มภาพให้ {style}"
"Adding photos": "กำลังเพิ่มภาพ"
"Waiting": "กำลังรอ"
"Starting": "กำลังเริ่ม"
"Waiting for another change": "กำลังรอการเปลี่ยนแปลงอื่น"
"Reading photos": "กำลังอ่านภาพ"
"Recognising stored photos": "กำลังตรวจภาพที่เก็บไว้"
"Reading metadata": "กำลังอ่านข้อมูลกำกับภาพ"
"Indexing photos": "กำลังทำดัชนีภาพ"
"Fitting the styles": "กำลังเรียนรู้รูปแบบ"
"Scoring photos": "กำลังวัดผลภาพ"
"Ranking matches": "กำลังจัดลำดับภาพที่คล้ายกัน"
"Scoring the styles": "กำลังวัดผลรูปแบบ"
"Updating the index": "กำลังปรับปรุงดัชนี"
"Training": "กำลังฝึกโมเดล"
"Exporting the network": "กำลังบันทึกโครงข่าย"
"Indexing photos for details": "กำลังทำดัชนีสำหรับค้นรายละเอียด"
"Indexing photos for words": "กำลังทำดัชนีสำหรับค้นด้วยคำ"
"Preparing the encoder (first use only)": {en: "Fetching and preparing the model (first use only)", th: "กำลังดาวน์โหลดและเตรียมโมเดล (เฉพาะครั้งแรก)"}
"Preparing {model} (first use only)": {en: "Preparing the model (first use only)", th: "กำลังเตรียมโมเดล (เฉพาะครั้งแรก)"}
"Fetching and preparing {model} (first use only)": {en: "Fetching and preparing the model (first use only)", th: "กำลังดาวน์โหลดและเตรียมโมเดล (เฉพาะครั้งแรก)"}
"Downloading {model}, in megabytes (first use only)": {en: "Downloading the model, in megabytes (first use only)", th: "กำลังดาวน์โหลดโมเดล หน่วยเมกะไบต์ (เฉพาะครั้งแรก)"}
"This was interrupted {n} times, and has been given up. Try fewer photos.": "งานนี้ถูกขัดจังหวะ {n} ครั้งจึงยุติแล้ว โปรดลองด้วยจำนวนภาพที่น้อยลง"

# Changes that are refused
"Nothing was changed, because in the meantime {part}. Look again first.": "ไม่ได้เปลี่ยนสิ่งใด เพราะระหว่างนี้{part} โปรดตรวจดูอีกครั้ง"
"someone has decided to keep this as it is": "มีผู้ตัดสินใจคงไว้ตามเดิม"
"the style '{style}' has been renamed, merged or removed": "รูปแบบ '{style}' ถูกเปลี่ยนชื่อ รวม หรือลบไปแล้ว"
"a style '{style}' has been made": "มีการสร้างรูปแบบ '{style}' แล้ว"
"the style '{style}' has gained or lost photos": "จำนวนภาพของรูปแบบ '{style}' เปลี่ยนไป"
"the style '{style}' has been described differently": "คำบรรยายของรูปแบบ '{style}' เปลี่ยนไปแล้ว"
"the site of a photo that this concerns has changed": "แหล่งของภาพที่เกี่ยวข้องเปลี่ยนไปแล้ว"
"a photo that this concerns has been removed": "ภาพที่เกี่ยวข้องถูกนำออกแล้ว"
"a photo that this concerns has become '{style}'": "ภาพที่เกี่ยวข้องเปลี่ยนเป็น '{style}' แล้ว"
"a photo that this concerns has lost its style": "ภาพที่เกี่ยวข้องไม่มีรูปแบบแล้ว"
"Change {n} is not the last one in force, so nothing was undone. The history shows what has happened since.":
  en: "Another change has come since, so nothing was undone. History shows what has happened."
  th: "มีการเปลี่ยนแปลงอื่นเกิดขึ้นภายหลัง จึงไม่ได้เลิกทำ ดูได้ที่หน้าประวัติ"
"There is nothing to undo. `heritage history` lists the changes.": {en: "There is nothing to undo.", th: "ไม่มีสิ่งที่จะเลิกทำ"}
"Those photos are '{style}' already.": "ภาพเหล่านั้นเป็น '{style}' อยู่แล้ว"
"Those photos have no style.": "ภาพเหล่านั้นไม่มีรูปแบบ"
"Those photos are published already.": "ภาพเหล่านั้นเผยแพร่อยู่แล้ว"
"Those photos are not published.": "ภาพเหล่านั้นยังไม่ได้เผยแพร่"
"A rule decides which photos are published. To choose them one by one, first end the rule on the Publish page.": "ขณะนี้มีกฎกำหนดภาพที่เผยแพร่ หากต้องการเลือกทีละภาพ ให้ยกเลิกกฎที่หน้าเผยแพร่ก่อน"
"A rule needs a column and a value. A blank never publishes a photo.": "กฎต้องมีคอลัมน์และค่า ค่าว่างจะไม่ทำให้ภาพถูกเผยแพร่"
"Nothing was published, because the collection has changed since the preview. Look again first.": "ไม่ได้เผยแพร่สิ่งใด เพราะคลังเปลี่ยนไปหลังจากดูตัวอย่าง โปรดตรวจดูอีกครั้ง"
"The style '{style}' exists already. To give it more photos, put them in a subfolder of that name and use `heritage add`.":
  en: "The style '{style}' exists already. Add the photos to it instead."
  th: "มีรูปแบบ '{style}' อยู่แล้ว โปรดเพิ่มภาพให้รูปแบบนั้นแทน"
"There is a style '{style}' already. To merge the two, use `heritage relabel --style OLD --to NEW`.":
  en: "There is a style '{style}' already. To make the two one, merge them."
  th: "มีรูปแบบ '{style}' อยู่แล้ว หากเป็นรูปแบบเดียวกัน ให้รวมเข้าด้วยกัน"
"A style's name cannot be empty.": "ชื่อรูปแบบต้องไม่ว่าง"
"There is no style '{style}'.": "ไม่มีรูปแบบ '{style}'"
"Did you mean '{name}'?": "หมายถึง '{name}' ใช่หรือไม่"
"The styles are: {list}.": "รูปแบบที่มี: {list}"
"No photo has a column '{name}'.": "ไม่มีภาพใดมีคอลัมน์ '{name}'"
"The columns are: {list}.": "คอลัมน์ที่มี: {list}"
"Add a catalogue first.": "โปรดเพิ่มบัญชีรายการก่อน"
"Name the photos, or a style with --style.": {en: "Select some photos first.", th: "โปรดเลือกภาพก่อน"}
"No photo in the collection is at '{name}' or has that {list}":
  en: "One of these photos is not in the collection, so nothing was changed."
  th: "มีภาพที่ไม่อยู่ในคลัง จึงไม่ได้เปลี่ยนสิ่งใด"
"'{key}' is not the key of a question.": {en: "That is not the key of a question.", th: "ไม่พบคำถามนี้"}
"There is no upload '{key}'. Upload the photo again.":
  en: "There is no upload of one of these photos. Try again, and it will be sent."
  th: "มีภาพที่ยังไม่ได้อัปโหลด โปรดลองอีกครั้ง ภาพนั้นจะถูกส่งใหม่"
"An upload can be {n} MB at most. Use a smaller copy.": "อัปโหลดได้ไม่เกิน {n} MB โปรดใช้สำเนาที่เล็กลง"

# Searches that are refused
"The collection has no photo at this address. It may have been removed.": "ไม่มีภาพนี้ในคลัง อาจถูกนำออกแล้ว"
"The collection shows no photo with this identifier.": "ไม่มีภาพที่ใช้เลขทะเบียนนี้"
"This preview is missing.": "ไม่พบภาพตัวอย่าง"
"No receipt was kept for this change.": "ไม่มีใบสรุปผลของการเปลี่ยนแปลงนี้"
"Send either a file as `photo` or a hash as `sha256`.": {en: "Send either a file as photo, or a photo of the collection as sha256.", th: "โปรดส่งไฟล์ภาพหรือระบุภาพในคลังอย่างใดอย่างหนึ่ง"}
"Search by words is not set up. One `heritage query --text WORDS` does that.":
  en: "Search by words is not set up. A curator's first search by words does that."
  th: "ยังไม่ได้เตรียมการค้นด้วยคำ ภัณฑารักษ์ต้องค้นด้วยคำหนึ่งครั้งก่อน"
'Describe the photo in 1 to {n} letters, such as "gilded stupa".': 'โปรดบรรยายภาพด้วย 1 ถึง {n} ตัวอักษร เช่น "เจดีย์ปิดทอง"'
"The model reads {n} tokens at most. Use fewer words.": {en: "That is more than the model can read. Use fewer words.", th: "ข้อความยาวเกินกว่าที่โมเดลอ่านได้ โปรดใช้คำให้น้อยลง"}
"'{value}' cannot follow {sign}. Give a number, or a date such as 1957-03-21.": "ใช้ '{value}' หลัง {sign} ไม่ได้ โปรดใส่ตัวเลขหรือวันที่ เช่น 1957-03-21"
"There is no style to score. Add some with `heritage add`.": {en: "There is no style to score. Label some photos first.", th: "ยังไม่มีรูปแบบให้วัดผล โปรดกำหนดรูปแบบให้ภาพก่อน"}
"{place} has no photos. Add some with `heritage add`.": {en: "The collection has no photos yet.", th: "คลังยังไม่มีภาพ"}
"There is no collection at {place}. Create one with `heritage add FOLDER`, or name yours with --collection.":
  en: "There is no collection yet. Add some photos to start one."
  th: "ยังไม่มีคลังภาพ โปรดเพิ่มภาพเพื่อเริ่มต้น"

# The server, its disk and its network
"This page cannot be shown": "แสดงหน้านี้ไม่ได้"
"There is nothing at this address. It may have been cut off when it was copied.": "ไม่พบหน้าตามที่อยู่นี้ ที่อยู่อาจขาดหายขณะคัดลอก"
"The token is missing or wrong. Open the whole address that the server gave when it started, or ask whoever runs it for that address.": "รหัสเข้าใช้ไม่ถูกต้องหรือขาดหาย โปรดเปิดที่อยู่เต็มที่เซิร์ฟเวอร์ให้ไว้ตอนเริ่มทำงาน หรือขอที่อยู่จากผู้ดูแล"
"{name}: This names no photo, and may have been cut off.": "{name}: ไม่ตรงกับภาพใด และอาจขาดหายไป"
"This host name is not allowed. Ask whoever runs the server.": "ไม่อนุญาตชื่อโฮสต์นี้ โปรดติดต่อผู้ดูแลเซิร์ฟเวอร์"
"Requests from other sites are refused.": "ไม่รับคำขอจากเว็บไซต์อื่น"
"Something went wrong. Whoever runs the server can see what.": "เกิดข้อผิดพลาด ผู้ดูแลเซิร์ฟเวอร์ตรวจดูสาเหตุได้"
"The collection cannot be searched just now.": "ขณะนี้ค้นคลังภาพไม่ได้"
"Another command is changing {place}. Run this one when it has finished.":
  en: "Another change is still being made. Try again when it has finished."
  th: "มีการเปลี่ยนแปลงอื่นกำลังดำเนินอยู่ โปรดลองอีกครั้งเมื่อเสร็จแล้ว"
"{place} could not be written ({cause}). {list}":
  en: "The collection could not be written. Nothing is lost: make room on its disk or fix the permissions, then try again."
  th: "บันทึกลงคลังไม่ได้ ข้อมูลไม่สูญหาย โปรดเพิ่มพื้นที่ดิสก์หรือแก้สิทธิ์การเขียน แล้วลองอีกครั้ง"
"{list} Run `heritage check --repair`.":
  en: "A part of the collection is missing or damaged. Ask whoever runs the server to repair it."
  th: "บางส่วนของคลังสูญหายหรือเสียหาย โปรดแจ้งผู้ดูแลเซิร์ฟเวอร์ให้ซ่อมแซม"
"Cannot connect to {place} ({cause}). {list}":
  en: "The collection's database cannot be reached. Try again, or ask whoever runs the server."
  th: "เชื่อมต่อฐานข้อมูลของคลังไม่ได้ โปรดลองอีกครั้งหรือติดต่อผู้ดูแลเซิร์ฟเวอร์"
"{place} cannot be used ({cause}). {list}":
  en: "The collection's database cannot be used. Try again, or ask whoever runs the server."
  th: "ใช้ฐานข้อมูลของคลังไม่ได้ โปรดลองอีกครั้งหรือติดต่อผู้ดูแลเซิร์ฟเวอร์"
"Could not download the model '{model}', because the network is down or blocks it {list}":
  en: "The model could not be downloaded, because the network is down or blocks it. A firewall must allow huggingface.co and every host under hf.co. Then try again."
  th: "ดาวน์โหลดโมเดลไม่ได้ เพราะเครือข่ายขัดข้องหรือปิดกั้นอยู่ ไฟร์วอลล์ต้องอนุญาต huggingface.co และทุกโฮสต์ภายใต้ hf.co แล้วจึงลองอีกครั้ง"
"The download of '{model}' is not what its publisher released, so something on the network changed it. {list}":
  en: "The model that arrived is not what its publisher released, so something on the network changed it. Try again on another network."
  th: "โมเดลที่ได้รับไม่ตรงกับที่ผู้เผยแพร่ออกไว้ แสดงว่าถูกแก้ไขระหว่างทาง โปรดลองอีกครั้งบนเครือข่ายอื่น"
"The model '{model}' cannot be saved in {list}":
  en: "The model cannot be saved. Make room on the server's disk, then try again."
  th: "บันทึกโมเดลไม่ได้ โปรดเพิ่มพื้นที่ดิสก์ของเซิร์ฟเวอร์ แล้วลองอีกครั้ง"

# The survey
"Registered '{style}' from words": "ลงทะเบียน '{style}' จากคำบรรยาย"
"Registered '{style}' from words.": "ลงทะเบียน '{style}' จากคำบรรยาย"
"Described '{style}'": "บรรยาย '{style}'"
"Described '{style}'.": "บรรยาย '{style}'"
"Took the words off '{style}'": "ลบคำบรรยายของ '{style}'"
"Took the words off '{style}'.": "ลบคำบรรยายของ '{style}'"
"'{style}' has these words already.": "'{style}' มีคำบรรยายนี้อยู่แล้ว"
"Describing {style}": "กำลังบันทึกคำบรรยายของ {style}"
"This collection's encoder knows no words. {list}":
  en: "This collection's model knows no words. Label some photos instead."
  th: "โมเดลของคลังนี้ไม่รู้จักคำ โปรดกำหนดรูปแบบให้ภาพแทน"
"Gave {n} photo{s} the site '{site}'": "กำหนดแหล่ง '{site}' ให้ {n} ภาพ"
"Took the site off {n} photo{s}": "ลบแหล่งออกจาก {n} ภาพ"
"Named the site '{old}' as '{new}'": "ตั้งชื่อแหล่ง '{old}' เป็น '{new}'"
"Merged {list} into the site '{site}'": "รวม {list} เข้ากับแหล่ง '{site}'"
"Split {n} photo{s} off the site '{old}' as '{new}'": "แยก {n} ภาพจากแหล่ง '{old}' เป็น '{new}'"
"Accepted {n} proposed site{s} of {n2} photo{s2}": "ยืนยันแหล่งที่เสนอ {n} แหล่ง รวม {n2} ภาพ"
"Accepted the model's style for {n} photo{s}": "ยอมรับรูปแบบจากโมเดลให้ {n} ภาพ"
"Those photos have no site.": "ภาพเหล่านั้นไม่มีแหล่ง"
"'{site}' would read as no site. Choose another name.": "'{site}' จะถูกอ่านว่าไม่มีแหล่ง โปรดใช้ชื่ออื่น"
"a photo of the proposal has been removed or given a site": "ภาพในกลุ่มที่เสนอถูกนำออกหรือได้รับแหล่งแล้ว"
"The collection was changed and purged in the meantime. Try again.": "ระหว่างนี้คลังถูกเปลี่ยนและล้างข้อมูลเก่าออก โปรดลองอีกครั้ง"
"Nothing was accepted, because the collection has changed meanwhile. Look again first.": "ไม่ได้ยอมรับสิ่งใด เพราะคลังเปลี่ยนไประหว่างนี้ โปรดตรวจดูอีกครั้ง"
"There is no answer to accept. A style that was taken off stays off.": "ไม่มีคำตอบให้ยอมรับ รูปแบบที่เคยลบออกแล้วจะไม่ถูกใส่กลับ"
"There is no style to answer with yet. Describe some in words, or label a few photos.": "ยังไม่มีรูปแบบให้ใช้ตอบ โปรดบรรยายรูปแบบด้วยคำหรือกำหนดรูปแบบให้ภาพสักสองสามภาพ"
"{n} of these rest on pictures alone. Reports count them as sites once you have checked them and run `heritage sites name`.":
  en: "Resting on pictures alone: {n}. Reports count such a site once you have selected its photos and set the site yourself."
  th: "อาศัยเพียงความคล้ายของภาพ {n} แหล่ง รายงานจะนับเป็นแหล่งเมื่อคุณเลือกภาพและกำหนดแหล่งด้วยตนเอง"
"Left as they were, with a value or with this one taken off: {n} photo{s}.": "คงไว้ตามเดิม {n} ภาพ เพราะมีค่าอยู่แล้วหรือเคยถูกลบค่านี้ออก"
"Several sites are called '{site}'. Name one of {list}.": "มีหลายแหล่งที่ชื่อ '{site}' โปรดระบุหนึ่งใน {list}"
"Matching views": "กำลังจับคู่ภาพ"
"Comparing with recorded sites": "กำลังเทียบกับแหล่งที่บันทึกไว้"
"Surveying": "กำลังสำรวจ"
"Judging photos": "กำลังพิจารณาภาพ"
"Finding evidence": "กำลังหาหลักฐาน"
